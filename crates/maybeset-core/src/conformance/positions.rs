//! A filter that is driven by bit positions.

use super::{Maker, RATES};
use crate::variant::{BitGeometry, Fixed, Shape};
use crate::{Error, Lookup};

/// A client with only the shape, and a server with only positions, make the same filter.
pub fn takes_positions<G: BitGeometry>(maker: &Maker<Fixed<G>>) {
    for fpr in RATES {
        let (mut direct, mut server) = (maker.make(300, fpr, 1), maker.make(300, fpr, 1));
        let client = Shape::<G>::from_bytes(&server.shape().to_bytes()).unwrap();
        for key in 0..600 {
            let positions = client.positions(&(key % 400));
            assert_eq!(positions.len(), client.hashes() as usize);
            assert_eq!(
                server.test_positions(&positions),
                Ok(direct.contains(&(key % 400)))
            );
            assert_eq!(
                server.set_positions(&positions),
                Ok(direct.insert(&(key % 400)))
            );
        }
        assert_eq!(server, direct);

        let (mut empty, end) = (maker.make(300, fpr, 1), client.cells());
        let outside = Err(Error::OutOfRange {
            name: "position",
            value: end,
            min: 0,
            max: end - 1,
        });
        assert_eq!(empty.test_positions(&[0, end]), outside);
        assert_eq!(empty.set_positions(&[0, end]), outside);
        assert_eq!(empty.estimated_len(), 0);
    }
}
