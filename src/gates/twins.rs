//! Bodies compiled beside their item under other names, so that one build holds them all.
