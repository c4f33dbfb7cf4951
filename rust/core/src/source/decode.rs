//! Turns a file's bytes into UTF-8.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

pub type Bytes = Box<dyn Read + Send>;

/// Undoes compression, then the encoding. A byte order mark overrules `encoding`.
pub fn decode(bytes: Bytes, encoding: Option<&'static Encoding>) -> io::Result<Bytes> {
    let mut builder = DecodeReaderBytesBuilder::new();
    // UTF-8 passes untouched, so that its bad bytes are reported later and not replaced here.
    builder.utf8_passthru(true).strip_bom(true).bom_override(true);
    builder.encoding(encoding.filter(|&encoding| encoding != encoding_rs::UTF_8));
    Ok(Box::new(builder.build_with_buffer(decompress(bytes)?, vec![0; 32 << 10])?))
}

/// The crates that detect compression stop silently after the first stream of a bzip2 or xz
/// file, and parallel compressors write many.
fn decompress(bytes: Bytes) -> io::Result<Bytes> {
    let (mut rest, mut start) = (BufReader::with_capacity(32 << 10, bytes), Vec::new());
    rest.by_ref().take(10).read_until(b'\n', &mut start)?;
    let whole = Cursor::new(start.clone()).chain(rest);
    Ok(match start[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(whole)),
        [b'B', b'Z', b'h', _, 0x31, 0x41, 0x59, 0x26, ..]
        | [b'B', b'Z', b'h', _, 0x17, 0x72, ..] => {
            Box::new(bzip2::bufread::MultiBzDecoder::new(whole))
        }
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(whole))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(zstd::Decoder::with_buffer(whole)?)
        }
        _ => Box::new(whole),
    })
}
