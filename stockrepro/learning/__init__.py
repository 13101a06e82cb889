"""What models share: their base class, windows, seeding, devices and one training loop."""
