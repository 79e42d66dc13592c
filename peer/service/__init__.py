"""The daemon: it joins the store, the transports and the protocol, and serves the owner."""
