//! Reads the text that ethtool, perf and other tools print.
