//! Divides a rectangle into tiles of given areas, as near to squares as a greedy pass gets.

use serde::Serialize;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Rectangle {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// One tile for each size, in order. The sizes are positive, and best given largest first.
pub fn tile(mut free: Rectangle, sizes: &[usize]) -> Vec<Rectangle> {
    let scale = free.width * free.height / sizes.iter().sum::<usize>() as f64;
    let areas: Vec<_> = sizes.iter().map(|size| *size as f64 * scale).collect();
    let mut tiles = Vec::new();
    while tiles.len() < areas.len() {
        let rest = &areas[tiles.len()..];
        let side = free.width.min(free.height);
        let worsens = |count: &usize| {
            elongation(&rest[..count + 1], side) > elongation(&rest[..*count], side)
        };
        let row = &rest[..(1..rest.len()).find(worsens).unwrap_or(rest.len())];
        let thickness = row.iter().sum::<f64>() / side;
        let is_column = free.width >= free.height;
        let mut next = free;
        for area in row {
            let length = area / thickness;
            (next.width, next.height) = if is_column {
                (thickness, length)
            } else {
                (length, thickness)
            };
            tiles.push(next);
            *(if is_column { &mut next.y } else { &mut next.x }) += length;
        }
        if is_column {
            (free.x, free.width) = (free.x + thickness, free.width - thickness);
        } else {
            (free.y, free.height) = (free.y + thickness, free.height - thickness);
        }
    }
    tiles
}

/// The worst ratio of sides among tiles of these areas, laid along `side`.
fn elongation(row: &[f64], side: f64) -> f64 {
    let square = (row.iter().sum::<f64>() / side).powi(2);
    let ratios = row.iter().map(|area| (square / area).max(area / square));
    ratios.fold(1.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_have_their_share_of_the_area_and_do_not_overlap() {
        let sizes = [500, 120, 119, 40, 7, 7, 3, 1, 203];
        let whole = Rectangle {
            x: 0.0,
            y: 0.0,
            width: 50.0,
            height: 20.0,
        };
        let tiles = tile(whole, &sizes);
        for (index, one) in tiles.iter().enumerate() {
            assert!((one.width * one.height - sizes[index] as f64).abs() < 1e-6);
            assert!(one.x + one.width < 50.001 && one.y + one.height < 20.001);
            for other in &tiles[..index] {
                let across = (one.x + one.width).min(other.x + other.width) - one.x.max(other.x);
                let down = (one.y + one.height).min(other.y + other.height) - one.y.max(other.y);
                assert!(across < 1e-6 || down < 1e-6, "{one:?} overlaps {other:?}");
            }
        }
    }
}
