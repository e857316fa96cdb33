// scripts/build-web writes the module that this describes.

export const version: string;
/** The core as WebAssembly, gzipped and in base 64. Inside a module, it needs nothing of a bundler or a web server. */
export const packed: string;
