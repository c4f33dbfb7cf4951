//! Turns a file's bytes into UTF-8.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

pub type Bytes = Box<dyn Read + Send>;

const BUFFER: usize = 32 << 10;

/// Undoes compression, then the encoding, which it returns. A byte order mark overrules the
/// encoding given. Bytes that are not valid in it come out as bytes that are not valid UTF-8.
pub fn decode(bytes: Bytes, given: &'static Encoding) -> io::Result<(Bytes, &'static Encoding)> {
    let (start, input) = peek(decompress(bytes)?)?;
    let encoding = Encoding::for_bom(&start).map_or(given, |(marked, _)| marked);
    if encoding == UTF_8 {
        return Ok((Box::new(input), encoding));
    }
    Ok((Box::new(Transcoder { input, decoder: Some(encoding.new_decoder()) }), encoding))
}

/// The first few bytes, and all of them. It never waits for a second line.
fn peek(bytes: Bytes) -> io::Result<(Vec<u8>, impl BufRead + Send)> {
    let (mut rest, mut start) = (BufReader::with_capacity(BUFFER, bytes), Vec::new());
    rest.by_ref().take(10).read_until(b'\n', &mut start)?;
    start.extend_from_slice(rest.buffer());
    rest.consume(rest.buffer().len());
    Ok((start[..start.len().min(10)].into(), Cursor::new(start).chain(rest)))
}

/// The crates that detect compression stop silently after the first stream of a bzip2 or xz
/// file, and parallel compressors write many.
fn decompress(bytes: Bytes) -> io::Result<Bytes> {
    let (start, whole) = peek(bytes)?;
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

/// `encoding_rs_io` would replace bad bytes, and so hide them.
struct Transcoder<R> {
    input: R,
    /// `None` after the end.
    decoder: Option<Decoder>,
}

impl<R: BufRead> Read for Transcoder<R> {
    /// `out` must have room for a few characters.
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder {
            let input = self.input.fill_buf()?;
            let (is_last, room) = (input.is_empty(), out.len() - 1);
            let (result, read, mut written) =
                decoder.decode_to_utf8_without_replacement(input, &mut out[..room], is_last);
            self.input.consume(read);
            match result {
                DecoderResult::Malformed(..) => (out[written], written) = (0xff, written + 1),
                DecoderResult::InputEmpty if is_last => self.decoder = None,
                _ => {}
            }
            if written > 0 {
                return Ok(written);
            }
        }
        Ok(0)
    }
}
