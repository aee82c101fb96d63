//! A file in which git has left conflict markers.

const OURS: &str = "<<<<<<<";
const BASE: &str = "|||||||";
const THEIRS: &str = "=======";
const END: &str = ">>>>>>>";

/// The number of the first line that is a marker.
pub fn first_marker(text: &str) -> Option<usize> {
    let is_marker = |line: &str| [OURS, THEIRS, END].iter().any(|it| line.starts_with(it));
    text.lines().position(is_marker).map(|index| index + 1)
}

/// The file as each branch would have it. Other lines are blanked, so that lines keep their numbers.
pub fn sides(text: &str) -> [String; 2] {
    [OURS, THEIRS].map(|side| {
        let mut section = END;
        let lines = text.split_inclusive('\n').map(|line| {
            let marker = [OURS, BASE, THEIRS, END]
                .into_iter()
                .find(|it| line.starts_with(it));
            section = marker.unwrap_or(section);
            let is_kept = marker.is_none() && [side, END].contains(&section);
            if is_kept { line } else { "\n" }
        });
        lines.collect()
    })
}
