"""Ratings from other sites, a plain table or an export, as a plan that the caller applies."""

from peer.ratings.imports.plan import Plan, plan_import

__all__ = ["Plan", "plan_import"]
