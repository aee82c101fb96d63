//! static_gates
