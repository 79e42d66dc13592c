"""The asyncio shell around the protocol: listeners, dialler, storage, API and page."""
