//! The clock, timers and random streams. Nothing here knows of networks.
