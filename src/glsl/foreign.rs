//! Files that are no shaders by their name, whose text is therefore never shown.

use std::path::Path;

use crate::files;

pub const WITHHELD: &str = "its text is not shown, since its name has no shader's extension such as .glsl";

const SHADER_EXTENSIONS: &str = "glsl frag vert geom comp tesc tese fs vs gs cs fsh vsh gsh csh frg vrt fp vp gp glslf glslv \
                                 glslh glh glslinc inc h hlsl hlsli fx fxh shader shd sha essl cu cl c shader_test \
 geo tcs tes tsc tse glslg vertex fragment geometry vshader fshader gshader vertexshader fragmentshader";

/// Whether a file has no shader's extension. A stranger's shader may have named it to get its text into a post.
pub fn is_foreign(path: &Path) -> bool {
    let extension = files::extension(&files::real_path(path));
    SHADER_EXTENSIONS.split(' ').all(|known| known != extension)
}
