//! A stream's bytes, within a limit that the library does not have.

use hayro_syntax::Filter;
use hayro_syntax::object::Stream;

use crate::compression;

const MAX_BYTES: usize = 16 << 20;
/// For what the library must unpack itself, which can grow a thousandfold and more.
const MAX_UNCHECKED_BYTES: usize = 64 << 10;

/// `None` if it is too large or damaged.
pub fn bytes(stream: &Stream) -> Option<Vec<u8>> {
    let (filters, raw) = (stream.filters(), stream.raw_data());
    let is_packing =
        |filter: &&Filter| !matches!(filter, Filter::Ascii85Decode | Filter::AsciiHexDecode | Filter::Crypt);
    let is_safe = match (&*filters, filters.iter().filter(is_packing).count()) {
        ([Filter::FlateDecode], _) => {
            let (bytes, is_whole) = compression::inflate(&raw, MAX_BYTES);
            if is_whole && !stream.dict().contains_key("DecodeParms") {
                return Some(bytes);
            }
            // The library is more forgiving, and knows the predictors.
            bytes.len() < MAX_BYTES && (is_whole || !bytes.is_empty() || raw.len() <= MAX_UNCHECKED_BYTES)
        }
        (_, 0) => true,
        (_, 1) => raw.len() <= MAX_UNCHECKED_BYTES,
        _ => false,
    };
    is_safe.then(|| stream.decoded_data().ok())?.map(Into::into)
}
