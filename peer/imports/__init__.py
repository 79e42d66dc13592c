"""Files from other sites, as a plan that the caller applies. No I/O."""
