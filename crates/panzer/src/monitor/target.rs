//! Which host and path a request is for, by the rules of RFC 9112, section 3.2.

pub struct Target<'a> {
    /// Only HTTP/1.0 may name none.
    pub host: Option<&'a str>,
    pub path: &'a str,
    pub query: &'a str,
}

impl<'a> Target<'a> {
    /// The error says what is wrong with the request.
    pub fn of(request: &httparse::Request<'_, 'a>) -> Result<Self, &'static str> {
        let (header, target) = (host_header(request)?, request.path.unwrap_or_default());
        let (target, query) = target.split_once('?').unwrap_or((target, ""));
        if target.starts_with('/') {
            return Ok(Self { host: header, path: target, query });
        }

        // A whole URL, as proxies send. Its host overrules the header's.
        let is_http =
            |scheme: &str| ["http", "https"].iter().any(|s| scheme.eq_ignore_ascii_case(s));
        let url = target.split_once("://").filter(|(scheme, _)| is_http(scheme));
        let (_, rest) = url.ok_or("ask for a path, or for an HTTP URL")?;
        let (host, path) = rest.find('/').map_or((rest, "/"), |slash| rest.split_at(slash));
        if host.is_empty() || !is_host(host) {
            return Err("the URL's host is not a name or an address");
        }
        Ok(Self { host: Some(host), path, query })
    }
}

fn host_header<'a>(request: &httparse::Request<'_, 'a>) -> Result<Option<&'a str>, &'static str> {
    let mut hosts = request.headers.iter().filter(|h| h.name.eq_ignore_ascii_case("host"));
    match (hosts.next(), hosts.next()) {
        (None, _) if request.version == Some(0) => Ok(None),
        (Some(header), None) => match str::from_utf8(header.value) {
            Ok(host) if is_host(host) => Ok(Some(host)),
            _ => Err("the Host header is not a name or an address"),
        },
        _ => Err("send exactly one Host header"),
    }
}

/// Whether it has only the characters that a URL's host and port may have.
fn is_host(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~%!$&'()*+,;=:[]".contains(&byte))
}
