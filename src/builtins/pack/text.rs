//! Bytes as printable text: Base64, uuencoding and quoted-printable.

const BASE64: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const UU: &[u8; 64] = b"`!\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_";
const NOT_A_DIGIT: u8 = 0xff;
const BASE64_VALUES: [u8; 256] = {
    let (mut values, mut digit) = ([NOT_A_DIGIT; 256], 0);
    while digit < 64 {
        values[BASE64[digit] as usize] = digit as u8;
        digit += 1;
    }
    values
};

fn write_sextets(out: &mut Vec<u8>, bytes: &[u8], alphabet: &[u8; 64], padding: u8) {
    let digits = |[a, b, c]: [u8; 3]| {
        [18, 12, 6, 0].map(|shift| alphabet[(u32::from_be_bytes([0, a, b, c]) >> shift & 63) as usize])
    };
    let (triples, rest) = bytes.as_chunks();
    let start = out.len();
    out.resize(start + 4 * triples.len(), 0);
    out[start..].as_chunks_mut().0.iter_mut().zip(triples).for_each(|(group, &triple)| *group = digits(triple));
    if let [first, second @ ..] = rest {
        let mut last = digits([*first, second.first().copied().unwrap_or(0), 0]);
        last[rest.len() + 1..].fill(padding);
        out.extend(last);
    }
}

/// With `line` bytes to a line, or with no line breaks.
pub(super) fn encode_base64(bytes: &[u8], line: Option<usize>) -> Vec<u8> {
    let mut out = Vec::with_capacity(bytes.len() / 2 * 3 + 8);
    for chunk in bytes.chunks(line.unwrap_or(usize::MAX)) {
        write_sextets(&mut out, chunk, BASE64, b'=');
        out.extend(line.map(|_| b'\n'));
    }
    out
}

pub(super) fn encode_uu(bytes: &[u8], line: usize) -> Vec<u8> {
    let mut out = Vec::new();
    for chunk in bytes.chunks(line) {
        out.push(b' ' + chunk.len() as u8);
        write_sextets(&mut out, chunk, UU, b'`');
        out.push(b'\n');
    }
    out
}

pub(super) fn encode_quoted(bytes: &[u8], line: usize) -> Vec<u8> {
    let (mut out, mut column) = (Vec::new(), 0);
    for &byte in bytes {
        match byte {
            b'\n' => {
                if matches!(out.last(), Some(b' ' | b'\t')) {
                    out.extend(b"=\n");
                }
                out.push(byte);
                column = 0;
            }
            b'\t' | b' '..=b'<' | b'>'..=b'~' => {
                out.push(byte);
                column += 1;
            }
            _ => {
                out.extend([
                    b'=',
                    b"0123456789ABCDEF"[usize::from(byte >> 4)],
                    b"0123456789ABCDEF"[usize::from(byte & 15)],
                ]);
                column += 3;
            }
        }
        if column > line {
            out.extend(b"=\n");
            column = 0;
        }
    }
    if column > 0 {
        out.extend(b"=\n");
    }
    out
}

#[inline]
fn join_sextets([a, b, c, d]: [u8; 4]) -> [u8; 3] {
    [a << 2 | b >> 4, b << 4 | c >> 2, c << 6 | d]
}

/// Decodes groups of four digits for as long as there are any.
#[inline]
fn decode_whole_groups(out: &mut Vec<u8>, text: &mut &[u8]) {
    while let Some((digits, rest)) = text.split_first_chunk::<8>() {
        let values = digits.map(|digit| BASE64_VALUES[usize::from(digit)]);
        if values.iter().fold(0, |all, value| all | value) == NOT_A_DIGIT {
            break;
        }
        let bits = values.iter().fold(0, |bits, &value| bits << 6 | u64::from(value));
        out.extend_from_slice(&(bits << 16).to_be_bytes());
        out.truncate(out.len() - 2);
        *text = rest;
    }
    if let Some((digits, rest)) = text.split_first_chunk::<4>()
        && let values = digits.map(|digit| BASE64_VALUES[usize::from(digit)])
        && !values.contains(&NOT_A_DIGIT)
    {
        out.extend_from_slice(&join_sextets(values));
        *text = rest;
    }
}

/// Skips whatever is not a digit, and stops at padding.
pub(super) fn decode_base64(mut text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len() / 4 * 3 + 8);
    let (mut group, mut count) = ([0; 4], 0);
    loop {
        if count == 0 {
            decode_whole_groups(&mut out, &mut text);
        }
        let Some(&byte) = text.split_off_first().filter(|&&byte| byte != b'=' || count < 2) else { break };
        if let value @ ..64 = BASE64_VALUES[usize::from(byte)] {
            group[count] = value;
            count = (count + 1) % 4;
            if count == 0 {
                out.extend(join_sextets(group));
            }
        }
    }
    out.extend(&join_sextets(group)[..count.saturating_sub(1)]);
    out
}

/// `None` unless the text is exactly what encoding gives.
pub(super) fn decode_strict_base64(mut text: &[u8]) -> Option<Vec<u8>> {
    let mut out = Vec::with_capacity(text.len() / 4 * 3 + 8);
    decode_whole_groups(&mut out, &mut text);
    let last = decode_base64(text);
    (last.len() < 3 && encode_base64(&last, None) == text).then(|| {
        out.extend(last);
        out
    })
}

pub(super) fn decode_uu(text: &mut &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    while let [length @ b'!'..=b'`', rest @ ..] = *text {
        *text = rest;
        let end = out.len() + usize::from((length - b' ') & 63);
        while out.len() < end && !text.is_empty() {
            let mut sextet = || match *text {
                [digit @ ..b'a', rest @ ..] if !matches!(digit, b'\r' | b'\n') => {
                    *text = rest;
                    digit.wrapping_sub(b' ') & 63
                }
                _ => 0,
            };
            out.extend(join_sextets([sextet(), sextet(), sextet(), sextet()]));
        }
        out.truncate(end);
        // A line may end with a checksum.
        if text.first().is_some_and(|byte| !matches!(byte, b'\r' | b'\n')) {
            *text = &text[1..];
        }
        *text = text.strip_prefix(b"\r").unwrap_or(text);
        *text = text.strip_prefix(b"\n").unwrap_or(text);
    }
    out
}

/// From a malformed escape on, the text is kept as it is.
pub(super) fn decode_quoted(mut text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    loop {
        text = match text {
            [b'=', b'\n', rest @ ..] | [b'=', b'\r', b'\n', rest @ ..] => rest,
            [b'=', high, low, rest @ ..] => {
                let Some((high, low)) = digit(high).zip(digit(low)) else { break };
                out.push((high << 4 | low) as u8);
                rest
            }
            [] | [b'=', ..] => break,
            [byte, rest @ ..] => {
                out.push(*byte);
                rest
            }
        };
    }
    out.extend(text);
    out
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn decoding_undoes_encoding(bytes: Vec<u8>) {
            prop_assert_eq!(&decode_base64(&encode_base64(&bytes, Some(45))), &bytes);
            prop_assert_eq!(&decode_strict_base64(&encode_base64(&bytes, None)), &Some(bytes.clone()));
            prop_assert_eq!(&decode_uu(&mut &encode_uu(&bytes, 45)[..]), &bytes);
            prop_assert_eq!(&decode_quoted(&encode_quoted(&bytes, 72)), &bytes);
        }
    }
}
