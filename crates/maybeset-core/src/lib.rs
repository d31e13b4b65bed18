//! What the maybeset Bloom filters share.
