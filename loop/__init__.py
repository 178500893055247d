"""The closed loop: controller, detector, tuners, run folder, tracking and command line."""
