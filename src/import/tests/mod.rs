//! Tests of the readers, on fixtures and on damaged copies of them.
