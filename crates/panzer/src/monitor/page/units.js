// Numbers as people read them.

export const whole = (number) => number.toLocaleString("en");

export function bytesPerSecond(rate) {
  if (rate < 1e3) return `${rate.toFixed(0)} B/s`;
  return rate < 1e6 ? `${(rate / 1e3).toFixed(1)} kB/s` : `${(rate / 1e6).toFixed(2)} MB/s`;
}

export function milliseconds(seconds, decimals = 0) {
  return `${(seconds * 1e3).toFixed(decimals)} ms`;
}

export function percent(share, decimals = 0) {
  return `${(share * 100).toFixed(decimals)}%`;
}
