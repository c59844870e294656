//! Loading small files that a test writes.

use std::fs;
use std::io::Cursor;

use anyhow::Result;
use glam::DVec3;
use image::{ImageFormat, RgbaImage};

use super::{Scene, Shape};
use crate::testing::damaged_copies;

pub fn load(source: &str) -> Result<Scene> {
    super::load(source, &Default::default())
}

/// Writes the files into a fresh folder and loads the first.
pub fn load_files(files: &[(&str, &[u8])]) -> Result<Scene> {
    let folder = tempfile::tempdir()?;
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap())?;
        fs::write(path, bytes)?;
    }
    load(folder.path().join(files[0].0).to_str().unwrap())
}

pub fn load_file(name: &str, content: impl AsRef<[u8]>) -> Scene {
    load_files(&[(name, content.as_ref())]).unwrap()
}

#[track_caller]
pub fn assert_refused(name: &str, content: impl AsRef<[u8]>, cause: &str) {
    let Err(error) = load_files(&[(name, content.as_ref())]) else { panic!("loaded, in spite of: {cause}") };
    let message = format!("{error:#}");
    assert!(message.contains(name) && message.contains(cause), "expected `{cause}` in: {message}");
}

#[track_caller]
pub fn assert_bounds(scene: &Scene, min: [f64; 3], max: [f64; 3]) {
    let (bounds, min, max) = (scene.bounds(), DVec3::from(min), DVec3::from(max));
    let tolerance = min.distance(max) * 1e-5;
    assert!(bounds.min.abs_diff_eq(min, tolerance) && bounds.max.abs_diff_eq(max, tolerance), "{bounds:?}");
}

/// Its points, lines and triangles.
pub fn counts(scene: &Scene) -> [usize; 3] {
    [Shape::Points, Shape::Lines, Shape::Triangles].map(|shape| scene.count(shape))
}

/// One row of pixels.
pub fn png(pixels: &[[u8; 4]]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let image = RgbaImage::from_raw(pixels.len() as u32, 1, pixels.concat()).unwrap();
    image.write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// Damages the first file in many ways. Each must be refused or give a scene that is fit to draw.
pub fn assert_survives_damage(files: &[(&str, &[u8])]) {
    let (name, original) = files[0];
    load_files(files).unwrap();
    for (seed, bytes) in damaged_copies(original) {
        let damaged = [&[(name, bytes.as_slice())], &files[1..]].concat();
        match load_files(&damaged) {
            Ok(scene) => assert_fit_to_draw(&scene),
            Err(error) => assert!(error.to_string().contains(name), "seed {seed}: {error:#}"),
        }
    }
}

pub fn assert_fit_to_draw(scene: &Scene) {
    assert!(!scene.corners().is_empty() && scene.origin.is_finite());
    assert!(scene.camera.is_none_or(|camera| camera.eye.is_finite() && camera.target.is_finite()));
    for part in &scene.parts {
        assert!(
            part.indices.len().is_multiple_of(part.shape as usize)
                && part.indices.iter().all(|&i| (i as usize) < part.vertices.len())
        );
        for vertex in &part.vertices {
            assert!(vertex.position.is_finite() && vertex.normal.is_normalized() && vertex.uv.is_finite());
            assert!(vertex.colour.iter().chain(&part.material.colour).all(|level| (0.0..=1.0).contains(level)));
        }
    }
}
