"""docs/randomness.md in plain Python, sharing no code with the package."""

import hashlib


def philox(counter, key):
    (a, b, c, d), (k0, k1) = counter, key
    for _ in range(10):
        high0, low0 = divmod(a * 0xD2511F53, 2**32)
        high1, low1 = divmod(c * 0xCD9E8D57, 2**32)
        a, b, c, d = high1 ^ b ^ k0, low1, high0 ^ d ^ k1, low0
        k0, k1 = (k0 + 0x9E3779B9) % 2**32, (k1 + 0xBB67AE85) % 2**32
    return a, b, c, d


def word(seed, path, name, row, draw=0, attempt=0):
    parts = [part.encode() for part in ["causal-gensim stream 1", str(seed), *path, name]]
    message = b"".join(len(part).to_bytes(8, "little") + part for part in parts)
    digest = hashlib.blake2b(message, digest_size=32).digest()
    k0, k1, k2 = (int.from_bytes(digest[i : i + 4], "little") for i in (0, 4, 8))
    call = row // 1024 * 256 + row % 256
    counter = (call % 2**32, call // 2**32, draw * 2**24 + attempt, k2)
    return philox(counter, (k0, k1))[row % 1024 // 256]
