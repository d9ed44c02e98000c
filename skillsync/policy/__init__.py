"""What an organisation allows: the manifest's policy and any outer ones, all of which must pass."""
