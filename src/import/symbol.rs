//! One name for a kernel function, however the compiler and the tools decorated it.

/// What linkers put before a name: arm64's position-independent alias, padding and CFI stubs.
const PREFIXES: [&str; 4] = ["__pi_", "__pfx_", "__cfi_", "__GI_"];

/// The function's name in the source, as in `ip_rcv_core` for `ip_rcv_core.isra.0+0x1c`.
///
/// Names that are not C identifiers, such as `[unknown]`, stay as they are.
pub fn function_name(symbol: &str) -> &str {
    let symbol = symbol.trim();
    let plain = ["_[k]", "_[i]", "_[j]"].iter().find_map(|mark| symbol.strip_suffix(mark));
    let mut name = plain.unwrap_or(symbol);
    let end = name.find(|c: char| !(c.is_ascii_alphanumeric() || c == '_')).unwrap_or(name.len());
    let decorations = [".", "+0x", " [", "[", "@", "$"];
    if end > 0 && decorations.iter().any(|start| name[end..].starts_with(start)) {
        name = &name[..end];
    }
    while let Some(rest) = PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix)) {
        if rest.is_empty() {
            break;
        }
        name = rest;
    }
    name
}
