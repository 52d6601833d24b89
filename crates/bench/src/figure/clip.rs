//! Cuts lines at the edge of a chart, whose axes run from 0 to 1. Plotters cannot: it would move
//! their points onto the edge, and so draw values that are not there.

use super::canvas::Place;

pub fn contains((x, y): Place) -> bool {
    [x, y].iter().all(|share| (-1e-9..=1.0 + 1e-9).contains(share))
}

/// The parts of `path` that lie inside.
pub fn lines(path: &[Place]) -> Vec<Vec<Place>> {
    let path = with_crossings(path);
    let parts = path.split(|&place| !contains(place));
    parts.filter(|part| !part.is_empty()).map(<[Place]>::to_vec).collect()
}

/// The part of the polygon `outline` that lies inside.
pub fn polygon(outline: &[Place]) -> Vec<Place> {
    let inside = |(x, y): Place| (x.clamp(0.0, 1.0), y.clamp(0.0, 1.0));
    with_crossings(outline).into_iter().map(inside).collect()
}

/// `path` with a point wherever it crosses the line of an edge.
fn with_crossings(path: &[Place]) -> Vec<Place> {
    let segments = path.array_windows().flat_map(|&[(x0, y0), (x1, y1)]| {
        let across = [0.0, 1.0].map(|edge| (edge - x0) / (x1 - x0));
        let up = [0.0, 1.0].map(|edge| (edge - y0) / (y1 - y0));
        let mut shares = [across, up].concat();
        shares.retain(|&share| 0.0 < share && share < 1.0);
        shares.sort_by(f64::total_cmp);
        let crossing = move |share: f64| (x0 + share * (x1 - x0), y0 + share * (y1 - y0));
        shares.into_iter().map(crossing).chain([(x1, y1)])
    });
    path.first().copied().into_iter().chain(segments).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_line_that_leaves_and_returns_is_cut_where_it_crosses() {
        let parts = super::lines(&[(0.0, 0.0), (0.5, 2.0), (1.0, 0.0)]);
        assert_eq!(parts, [[(0.0, 0.0), (0.25, 1.0)], [(0.75, 1.0), (1.0, 0.0)]]);
    }
}
