//! Bytes as printable text: Base64, uuencoding and quoted-printable.

const BASE64: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const UU: &[u8; 64] = b"`!\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_";
const NOT_A_DIGIT: u32 = u32::MAX;
/// The bits that a byte gives in each of the four places of a group.
static BASE64_BITS: [[u32; 256]; 4] = {
    let (mut bits, mut at) = ([[NOT_A_DIGIT; 256]; 4], 0);
    while at < 256 {
        bits[at / 64][BASE64[at % 64] as usize] = (at as u32 % 64) << (18 - at / 64 * 6);
        at += 1;
    }
    bits
};

/// The two digits for each twelve bits.
type DigitPairs = [[u8; 2]; 4096];

const fn pairs_of(alphabet: &[u8; 64]) -> DigitPairs {
    let (mut pairs, mut bits) = ([[0; 2]; 4096], 0);
    while bits < 4096 {
        pairs[bits] = [alphabet[bits / 64], alphabet[bits % 64]];
        bits += 1;
    }
    pairs
}

static BASE64_PAIRS: DigitPairs = pairs_of(BASE64);
static UU_PAIRS: DigitPairs = pairs_of(UU);

fn write_sextets(out: &mut Vec<u8>, bytes: &[u8], pairs: &DigitPairs, padding: u8) {
    let digits = |[a, b, c]: [u8; 3]| {
        let bits = u32::from_be_bytes([0, a, b, c]) as usize;
        let [high, low] = [bits >> 12, bits & 0xfff].map(|half| u32::from(u16::from_le_bytes(pairs[half])));
        (high | low << 16).to_le_bytes()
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
        write_sextets(&mut out, chunk, &BASE64_PAIRS, b'=');
        out.extend(line.map(|_| b'\n'));
    }
    out
}

pub(super) fn encode_uu(bytes: &[u8], line: usize) -> Vec<u8> {
    let mut out = Vec::new();
    for chunk in bytes.chunks(line) {
        out.push(b' ' + chunk.len() as u8);
        write_sextets(&mut out, chunk, &UU_PAIRS, b'`');
        out.push(b'\n');
    }
    out
}

pub(super) fn encode_quoted(bytes: &[u8], line: usize) -> Vec<u8> {
    /// Each byte's text, padded to three, and then its length.
    static QUOTED: [[u8; 4]; 256] = {
        let (mut table, mut byte) = ([[0; 4]; 256], 0);
        while byte < 256 {
            table[byte] = match byte as u8 {
                plain @ (b'\t' | b' '..=b'<' | b'>'..=b'~') => [plain, 0, 0, 1],
                _ => [b'=', b"0123456789ABCDEF"[byte >> 4], b"0123456789ABCDEF"[byte & 15], 3],
            };
            byte += 1;
        }
        table
    };
    let (mut out, mut rest) = (Vec::with_capacity(bytes.len() * 2), bytes);
    let mut row = vec![0; line.min(3 * bytes.len()) + 4];
    while !rest.is_empty() {
        let mut column = 0;
        while column <= line
            && let [byte, later @ ..] = rest
            && *byte != b'\n'
        {
            let quoted = QUOTED[usize::from(*byte)];
            row[column..column + 4].copy_from_slice(&quoted);
            (column, rest) = (column + usize::from(quoted[3]), later);
        }
        let row = &row[..column];
        out.extend_from_slice(row);
        match rest {
            [b'\n', later @ ..] if column <= line => {
                out.extend(if matches!(row.last(), Some(b' ' | b'\t')) { &b"=\n\n"[..] } else { b"\n" });
                rest = later;
            }
            _ => out.extend(b"=\n"),
        }
    }
    out
}

#[inline]
fn join_sextets([a, b, c, d]: [u8; 4]) -> [u8; 3] {
    [a << 2 | b >> 4, b << 4 | c >> 2, c << 6 | d]
}

/// Decodes groups of four digits for as long as there are any.
#[inline(always)]
fn decode_whole_groups(out: &mut Vec<u8>, text: &mut &[u8]) {
    let group = |digits: &[u8; 4]| (0..4).fold(0, |bits, place| bits | BASE64_BITS[place][usize::from(digits[place])]);
    // Sixteen digits to a turn, with one test for strangers.
    while let Some((digits, rest)) = text.split_first_chunk::<16>()
        && let [a, b, c, d] = std::array::from_fn(|at| u64::from(group(&digits.as_chunks().0[at])))
        && (a | b | c | d) >> 24 == 0
    {
        let mut bytes = [0; 12];
        bytes[..8].copy_from_slice(&(a << 40 | b << 16 | c >> 8).to_be_bytes());
        bytes[8..].copy_from_slice(&((c << 24 | d) as u32).to_be_bytes());
        out.extend_from_slice(&bytes);
        *text = rest;
    }
    while let Some((digits, rest)) = text.split_first_chunk()
        && let [0, bytes @ ..] = group(digits).to_be_bytes()
    {
        out.extend_from_slice(&bytes);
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
        if let value @ ..64 = BASE64_BITS[3][usize::from(byte)] {
            group[count] = value as u8;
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
        while out.len() < end
            && let Some((digits, rest)) = text.split_first_chunk()
            && digits.iter().fold(true, |all, digit| all & (b' '..b'a').contains(digit))
        {
            out.extend_from_slice(&join_sextets(digits.map(|digit| (digit - b' ') & 63)));
            *text = rest;
        }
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
        *text = text.trim_prefix(b"\r");
        *text = text.trim_prefix(b"\n");
    }
    out
}

/// From a malformed escape on, the text is kept as it is.
pub(super) fn decode_quoted(mut text: &[u8]) -> Vec<u8> {
    const ONES: u64 = u64::MAX / 255;
    let (mut out, mut length) = (vec![0; text.len()], 0);
    let digit = |&byte: &u8| crate::builtins::numeric::digit_value(byte, 16);
    loop {
        while let [b'=', high, low, rest @ ..] = text
            && let Some((high, low)) = digit(high).zip(digit(low))
        {
            (out[length], length, text) = ((high << 4 | low) as u8, length + 1, rest);
        }
        match text {
            [b'=', b'\n', rest @ ..] | [b'=', b'\r', b'\n', rest @ ..] => text = rest,
            [] | [b'=', ..] => break,
            // Copies a word, and keeps what comes before its first `=`.
            _ if let Some(word) = text.first_chunk::<8>() => {
                out[length..length + 8].copy_from_slice(word);
                let others = u64::from_le_bytes(*word) ^ (ONES * u64::from(b'='));
                let plain = (others.wrapping_sub(ONES) & !others & ONES << 7).trailing_zeros() as usize / 8;
                (length, text) = (length + plain, &text[plain..]);
            }
            [byte, rest @ ..] => (out[length], length, text) = (*byte, length + 1, rest),
        }
    }
    out.truncate(length);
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
