//! What some pixels must show, from the scene alone: rays cast on the CPU, which share nothing with the shaders.
//!
//! A rasteriser may round either way near an edge, so each hit says how sure it is.

use glam::{DMat4, DVec2, DVec3, IVec2, UVec2, Vec2, Vec3};

use super::part::FAINTEST_ALPHA;
use super::{Layer, Part, Surfaces};
use crate::oit::view::View;
use crate::scene::{Projection, Shape, Texture, Vertex, Wrap};

const RAYS_AT_TRIANGLES: usize = 192;
const RAYS_ANYWHERE: usize = 64;
/// In pixels, however fine the grid that vertices snap to: clipping moves an edge too.
const LEAST_EDGE_MARGIN: f64 = 1.0 / 32.0;
const FLOAT_ERROR: f64 = 16.0 * f32::EPSILON as f64;
/// Depths this close, as a share of the scene's reach, may be taken in either order, or clipped by the near plane.
const DEPTH_MARGIN: f64 = 1e-3;
const WIDEST_FILTER: f64 = 16.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Possible,
    /// Its very sample is hit, but near an edge or a clear texel.
    Likely,
    Sure,
}

pub struct Hit {
    pub triangle: u32,
    pub certainty: Certainty,
    /// The nearest and the farthest that it may be.
    pub depths: [f64; 2],
}

pub struct Ray {
    /// Its place in a picture whose bottom row is first.
    pub pixel: usize,
    pub sample: usize,
    centre: DVec2,
    pub opaque: Vec<Hit>,
    /// Those that may be in front of all opaque surfaces.
    pub transparent: Vec<Hit>,
}

/// Takes a position to a pixel's homogeneous coordinates, and to its distance along the view.
struct Lens {
    view_from_scene: DMat4,
    half_size: DVec2,
    /// Pixels for each unit of length, at a distance of one.
    scale: f64,
    is_perspective: bool,
    depth_margin: f64,
    snapping_margin: f64,
    /// In pixels: how far from its sample a fragment's depth may be taken.
    depth_reach: f64,
    /// How far single precision may move a vertex.
    position_error: f64,
}

impl Lens {
    fn project(&self, position: DVec3) -> (DVec3, f64) {
        let seen = self.view_from_scene.transform_point3(position);
        let w = if self.is_perspective { -seen.z } else { 1.0 };
        ((seen.truncate() * self.scale + self.half_size * w).extend(w), -seen.z)
    }

    /// The same for a corner of a point's square or a line's ribbon, which is so many pixels wide.
    fn spread(&self, vertex: &Vertex, number: u32, shape: Shape, width: f64) -> (DVec3, f64) {
        let at = |share: f64| self.project(vertex.position.as_dvec3() + vertex.normal.as_dvec3() * share);
        let corner = UVec2::new(number % 2, number / 2 % 2).as_dvec2() - 0.5;
        // A line ends just in front of the eye.
        let (start, ahead, nearest) = (at(0.0).0, at(1.0).0, self.depth_margin / 100.0);
        let share = (nearest - start.z) / (ahead.z - start.z);
        let is_cut = shape == Shape::Lines && start.z < nearest && (0.0..1.0).contains(&(share * -corner.x.signum()));
        let (own, depth) = at(if is_cut { share } else { 0.0 });
        let across = (ahead.truncate() * start.z - start.truncate() * ahead.z).perp().normalize_or_zero();
        (own + (if shape == Shape::Points { corner } else { across * corner.y } * width * own.z).extend(0.0), depth)
    }

    fn edge_margin(&self, depth: f64) -> f64 {
        self.snapping_margin
            + self.position_error * self.scale / if self.is_perspective { depth.max(f64::MIN_POSITIVE) } else { 1.0 }
    }
}

impl Surfaces {
    /// The same rays for the same view, or else through the `pixels` given. Each goes through one of these places in its pixel.
    pub fn cast_rays(&self, view: &View, samples: &[Vec2], pixels: Option<Vec<UVec2>>) -> Vec<Ray> {
        let (lens, (vertices, indices)) = (self.lens(view), &*self.geometry);
        let mut projected = Vec::from_iter(vertices.iter().map(|vertex| lens.project(vertex.position.as_dvec3())));
        for part in self.parts.iter().filter(|part| part.shape != Shape::Triangles) {
            for &index in &indices[part.indices.start as usize..part.indices.end as usize] {
                projected[index as usize] =
                    lens.spread(&vertices[index as usize], index, part.shape, part.stroke(view).into());
            }
        }
        let corners_of = |triangle: u32| [0, 1, 2].map(|corner| indices[triangle as usize * 3 + corner] as usize);
        let middle_of = |triangle| corners_of(triangle).iter().map(|&corner| projected[corner].0).sum();
        let mut rays = Ray::through(pixels.unwrap_or_else(|| self.aim(view.size, middle_of)), view.size, samples);
        for layer in [Layer::Opaque, Layer::Transparent] {
            for (part, look) in self.shown(view, layer) {
                for triangle in part.indices.start / 3..part.indices.end / 3 {
                    let corners = corners_of(triangle);
                    let shape = Triangle {
                        points: corners.map(|at| projected[at].0),
                        depths: corners.map(|at| projected[at].1).into(),
                    };
                    for ray in shape.candidates(&lens, &mut rays) {
                        let Some((mut certainty, depths)) = shape.hit(&lens, ray.centre, part.is_culled(view)) else {
                            continue;
                        };
                        let weights = |offset: DVec2| shape.weights(ray.centre + offset);
                        if certainty > Certainty::Possible {
                            certainty =
                                certainty.min(part.shows(look.opacity, corners.map(|at| &vertices[at]), weights));
                        }
                        let hits = if layer == Layer::Opaque { &mut ray.opaque } else { &mut ray.transparent };
                        hits.push(Hit { triangle, certainty, depths });
                    }
                }
            }
        }
        rays.iter_mut().for_each(Ray::hide);
        rays
    }

    fn lens(&self, view: &View) -> Lens {
        let (half_size, camera) = (view.size.as_dvec2() / 2.0, view.camera);
        let (half_height, is_perspective) = match camera.projection {
            Projection::Perspective { vertical_fov_degrees } => ((vertical_fov_degrees.to_radians() / 2.0).tan(), true),
            Projection::Orthographic { half_height } => (half_height, false),
        };
        let reach = camera.eye.distance(self.bounds.centre()) + self.bounds.radius();
        Lens {
            view_from_scene: camera.view_from_world() * DMat4::from_translation(self.origin),
            half_size,
            scale: half_size.y / half_height,
            is_perspective,
            depth_margin: DEPTH_MARGIN * reach,
            snapping_margin: LEAST_EDGE_MARGIN.max(2.0 * 0.5f64.powi(self.subpixel_bits)),
            depth_reach: f64::from(view.conditions.samples() > 1),
            position_error: FLOAT_ERROR * (reach + self.origin.distance(self.bounds.centre())),
        }
    }

    /// Most aim at triangles, since a small object would slip between rays at random.
    fn aim(&self, size: UVec2, middle_of: impl Fn(u32) -> DVec3) -> Vec<UVec2> {
        let (mut random, triangles) = (fastrand::Rng::with_seed(1), self.primitive_count() as u32);
        let middles =
            (0..RAYS_AT_TRIANGLES * 20 * usize::from(triangles > 0)).map(|_| middle_of(random.u32(..triangles)));
        let places = middles.filter(|middle| middle.z > 0.0).map(|middle| middle.truncate() / middle.z);
        let in_view = places.filter(|place| place.min_element() >= 0.0 && place.cmplt(size.as_dvec2()).all());
        let mut pixels = Vec::from_iter(in_view.take(RAYS_AT_TRIANGLES).map(|place| place.as_uvec2()));
        pixels.extend((0..RAYS_ANYWHERE).map(|_| UVec2::new(random.u32(..size.x), random.u32(..size.y))));
        pixels
    }
}

impl Ray {
    fn through(mut pixels: Vec<UVec2>, size: UVec2, samples: &[Vec2]) -> Vec<Self> {
        pixels.sort_by_key(|pixel| (pixel.y, pixel.x));
        pixels.dedup();
        let ray = |(at, sample): (UVec2, usize)| Ray {
            pixel: (at.y * size.x + at.x) as usize,
            sample,
            centre: at.as_dvec2() + samples[sample].as_dvec2(),
            opaque: Vec::new(),
            transparent: Vec::new(),
        };
        let mut rays = Vec::from_iter(pixels.into_iter().zip((0..samples.len()).cycle()).map(ray));
        rays.sort_by(|a, b| a.centre.y.total_cmp(&b.centre.y));
        rays
    }

    /// Whether two rasterisers may count it differently.
    pub fn is_at_edge(&self) -> bool {
        self.transparent.iter().any(|hit| hit.certainty != Certainty::Sure)
    }

    fn hide(&mut self) {
        let nearest = |hits: &mut dyn Iterator<Item = &Hit>, side: usize| {
            hits.map(|hit| hit.depths[side]).fold(f64::INFINITY, f64::min)
        };
        let may_hide = nearest(&mut self.opaque.iter(), 0);
        let does_hide = nearest(&mut self.opaque.iter().filter(|hit| hit.certainty == Certainty::Sure), 1);
        self.transparent.retain(|hit| hit.depths[0] <= does_hide);
        self.transparent
            .iter_mut()
            .filter(|hit| hit.depths[1] >= may_hide)
            .for_each(|hit| hit.certainty = Certainty::Possible);
    }
}

struct Triangle {
    points: [DVec3; 3],
    depths: DVec3,
}

impl Triangle {
    /// The rays within its bounding box.
    fn candidates<'a>(&self, lens: &Lens, rays: &'a mut [Ray]) -> impl Iterator<Item = &'a mut Ray> + use<'a> {
        let (mut least, mut most) = (DVec2::NEG_INFINITY, DVec2::INFINITY);
        if self.depths.max_element() < -lens.depth_margin {
            least = most;
        } else if self.points.iter().all(|point| point.z > 0.0) {
            let ([a, b, c], margin) =
                (self.points.map(|point| point.truncate() / point.z), lens.edge_margin(self.depths.min_element()));
            (least, most) = (a.min(b).min(c) - margin, a.max(b).max(c) + margin);
        }
        let first = rays.partition_point(|ray| ray.centre.y < least.y);
        let rows = rays[first..].iter_mut().take_while(move |ray| ray.centre.y <= most.y);
        rows.filter(move |ray| (least.x..=most.x).contains(&ray.centre.x))
    }

    /// For each corner, a function of the pixel that is zero along the opposite edge.
    fn edges(&self) -> [DVec3; 3] {
        [0, 1, 2].map(|corner| self.points[(corner + 1) % 3].cross(self.points[(corner + 2) % 3]))
    }

    /// The corners' shares of what is interpolated at a pixel.
    fn weights(&self, pixel: DVec2) -> DVec3 {
        let weights = DVec3::from(self.edges().map(|edge| edge.dot(pixel.extend(1.0))));
        weights / weights.element_sum()
    }

    fn hit(&self, lens: &Lens, pixel: DVec2, cull: bool) -> Option<(Certainty, [f64; 2])> {
        let (edges, [nearest, farthest]) = (self.edges(), [self.depths.min_element(), self.depths.max_element()]);
        let facing = edges[0].dot(self.points[0]).signum();
        let distances = edges.map(|edge| facing * edge.dot(pixel.extend(1.0)) / edge.truncate().abs().element_sum());
        let inside =
            distances.into_iter().fold(f64::INFINITY, |least, own| least.min(if own.is_nan() { 0.0 } else { own }));
        let depth_at = |pixel| self.weights(pixel).dot(self.depths);
        let margin = lens.edge_margin(depth_at(pixel).max(nearest).max(lens.depth_margin * 1e-3).min(farthest));
        let is_culled = cull && facing < 0.0;
        if inside < -margin || is_culled && inside > margin {
            return None;
        }
        // Outside the triangle, its plane says nothing of its depth.
        let around = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]]
            .map(|step| depth_at(pixel + DVec2::from(step) * (margin + lens.depth_reach)));
        let [low, high] = match inside > margin {
            true => [around.into_iter().fold(farthest, f64::min), around.into_iter().fold(nearest, f64::max)],
            false => [nearest, farthest],
        };
        let depths = [low - lens.depth_margin, high + lens.depth_margin];
        let certainty = match () {
            () if depths[1] < 0.0 => return None,
            () if is_culled || inside <= 0.0 || depths[0] < 0.0 => Certainty::Possible,
            () if inside <= margin => Certainty::Likely,
            () => Certainty::Sure,
        };
        Some((certainty, depths))
    }
}

impl Part {
    /// How sure it is that alpha keeps the fragment. `weights` takes an offset from the pixel's centre.
    fn shows(&self, opacity: f32, corners: [&Vertex; 3], weights: impl Fn(DVec2) -> DVec3) -> Certainty {
        let weights = [DVec2::ZERO, DVec2::X, DVec2::Y].map(weights);
        let uvs = weights.map(|shares| (0..3).map(|at| corners[at].uv.as_dvec2() * shares[at]).sum());
        let [faintest_texel, own_texel] = self.cut_out.as_ref().map_or([1.0; 2], |texture| texel_alphas(texture, uvs));
        let [faintest_mask, own_mask] = self.mask.as_ref().map_or([1.0; 2], |mask| {
            texel_alphas(&mask.texture, uvs.map(|uv| mask.from_uv.as_daffine2().transform_point2(uv)))
        });
        let alphas = Vec3::from(corners.map(|corner| corner.colour[3]));
        let (faintest, own) = (alphas.min_element() * faintest_texel, alphas.dot(weights[0].as_vec3()) * own_texel);
        let is_clear_of_nothing = |alpha: f32| opacity * alpha > 2.0 * FAINTEST_ALPHA;
        match self.cutoff {
            _ if !is_clear_of_nothing(1.0) => Certainty::Possible,
            _ if !self.alpha_varies => Certainty::Sure,
            Some(cutoff) if faintest > cutoff + 0.02 && is_clear_of_nothing(faintest_mask - 0.01) => Certainty::Sure,
            None if is_clear_of_nothing(faintest * faintest_mask - 0.01) => Certainty::Sure,
            // Mipmaps spread alpha thin, and can take all of it below a cutoff.
            None if is_clear_of_nothing(own * own_mask / 64.0) => Certainty::Likely,
            _ => Certainty::Possible,
        }
    }
}

/// The least alpha that filtering can reach, and the pixel's own, from the coordinates at it and its two neighbours.
fn texel_alphas(Texture { image, wrap, .. }: &Texture, uvs: [DVec2; 3]) -> [f32; 2] {
    let size = UVec2::from(image.dimensions()).as_ivec2();
    let [here, right, above] = uvs.map(|uv| uv * size.as_dvec2());
    if !here.abs().cmplt(DVec2::splat(1e5)).all() {
        return [0.0; 2];
    }
    let wrapped = |at: IVec2, axis: usize| match (wrap[axis], at[axis], size[axis]) {
        (Wrap::Repeat, at, side) => at.rem_euclid(side),
        (Wrap::Mirror, at, side) => at.rem_euclid(2 * side).min(2 * side - 1 - at.rem_euclid(2 * side)),
        (Wrap::Clamp, at, side) => at.clamp(0, side - 1),
    };
    let faintest_within = |radius: i32| {
        let texels = (-radius..=radius).flat_map(|y| (-radius..=radius).map(move |x| IVec2::new(x, y)));
        let texels = texels.map(|offset| here.floor().as_ivec2() + offset);
        let alphas = texels.map(|at| image.get_pixel(wrapped(at, 0) as u32, wrapped(at, 1) as u32)[3]);
        f32::from(alphas.min().unwrap_or(0)) / 255.0
    };
    // The coarser of two mipmaps has texels of up to twice the footprint, and two of those are blended.
    let radius = 4.0 * here.distance(right).max(here.distance(above)) + 2.0;
    [if radius <= WIDEST_FILTER { faintest_within(radius.ceil() as i32) } else { 0.0 }, faintest_within(0)]
}
