"""Runs rxsim's scenarios on the real kernel in real time, on two real cores."""
