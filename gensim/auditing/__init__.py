"""Auditing a release: does causal knowledge pay on it, and does anything else give it away?"""
