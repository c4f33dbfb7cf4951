//! Arithmetic on short vectors, written so that it compiles to vector instructions.
//!
//! Plain loops, here and in the callers, are sure to be inlined into `platform::vectorised`.

/// The base-2 logarithm to within 0.008, with no branch.
#[inline(always)]
pub fn lg(value: f32) -> f32 {
    let bits = value.to_bits();
    let fraction = f32::from_bits(bits & 0x007f_ffff | 0x3f80_0000);
    bits as i32 as f32 / (1 << 23) as f32 - 127.0 + 0.346 * (fraction - 1.0) * (2.0 - fraction)
}

#[inline(always)]
pub fn dot<const N: usize>(a: &[f32; N], b: &[f32; N]) -> f32 {
    let mut lanes = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        for lane in 0..8 {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6]))
        + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))
}

#[inline(always)]
pub fn add_scaled<const N: usize>(sum: &mut [f32; N], scale: f32, terms: &[f32; N]) {
    for at in 0..N {
        sum[at] += scale * terms[at];
    }
}

/// Whole multiples of `unit`, as numbers.
#[inline(always)]
pub fn widened<T: Copy + Into<f32>, const N: usize>(values: &[T; N], unit: f32) -> [f32; N] {
    let mut wide = [0.0; N];
    for at in 0..N {
        wide[at] = values[at].into() * unit;
    }
    wide
}

/// The loss of a softmax whose right answer is the first. Each score becomes the loss's slope there.
#[inline]
pub fn slopes(scores: &mut [f32]) -> f32 {
    let most = scores.iter().fold(f32::MIN, |most, &score| most.max(score));
    let first = scores[0] - most;
    scores.iter_mut().for_each(|score| *score = (*score - most).max(-40.0).exp());
    let total: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
    scores[0] -= 1.0;
    total.ln() - first
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_quick_logarithm_is_close() {
        let mut values = (-1000..1000).map(|step| 1.07f32.powi(step));
        assert!(values.all(|value| (super::lg(value) - value.log2()).abs() < 0.008));
    }
}
