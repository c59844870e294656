//! The real window, by clicks.

use crate::desktop::Desktop;
use crate::support::{Sandbox, steps_between, wait_for};

pub const SMALL: &str = "--size 760x800";
const IN_PICTURE: [i32; 2] = [520, 330];
const PRIMER: &str = "Run a big-array compute shader first";

pub fn saved_picture(desktop: &Desktop, sandbox: &Sandbox) -> image::RgbImage {
    desktop.see("resolve");
    desktop.see_no("first frame");
    desktop.settle();
    desktop.choose_file("Save picture…", "saved.png");
    desktop.see("Saved saved.png");
    desktop.click("Dismiss");
    let picture = sandbox.picture("saved.png");
    std::fs::remove_file(sandbox.path("saved.png")).unwrap();
    picture
}

#[test]
fn the_camera_follows_the_mouse_and_the_picture_follows_the_window() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox, &format!("{SMALL} --method lists --array-size 8"), &[]);
    let home = saved_picture(&desktop, &sandbox);
    let mut last = home.clone();
    let moves: [&dyn Fn(); 4] = [
        &|| desktop.drag(1, IN_PICTURE, [60, 20]),
        &|| desktop.drag(3, IN_PICTURE, [-40, 30]),
        &|| desktop.xdotool("mousemove 520 330 click --repeat 3 4"),
        &|| desktop.click("Frame"),
    ];
    for (number, movement) in moves.into_iter().enumerate() {
        movement();
        let moved = saved_picture(&desktop, &sandbox);
        assert!(steps_between(&last, &moved) > 50, "movement {number}");
        last = moved;
    }
    desktop.click("Reset camera");
    assert_eq!(steps_between(&home, &saved_picture(&desktop, &sandbox)), 0);

    desktop.xdotool("search --name ^vitro$ windowsize 860 850");
    assert_eq!(saved_picture(&desktop, &sandbox).dimensions(), (home.width() + 100, home.height() + 50));
}

#[test]
fn scenes_and_methods_change_by_clicks_and_truncation_shows() {
    let sandbox = Sandbox::new();
    sandbox.write("broken.obj", "v 0 0 0\nf 1 2 3\n");
    sandbox.write("solid.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let desktop = Desktop::start(&sandbox, &format!("{SMALL} --array-size 4"), &[]);
    desktop.see("tuned has no big array");
    // The controls move when the scene arrives.
    desktop.see("Parts (4)");
    desktop.see("resolve");
    for control in ["tuned", "lists", "heap", "panes", "shells"] {
        desktop.click(control);
    }
    desktop.see("truncated to their nearest 4");
    desktop.see("uvec2[4], lists");
    let marked = |picture: &image::RgbImage| {
        picture.pixels().filter(|pixel| pixel[0] > 190 && pixel[1] < 64 && pixel[2] > 149).count()
    };
    let plain = saved_picture(&desktop, &sandbox);
    desktop.click("Highlight truncated pixels");
    assert!(marked(&saved_picture(&desktop, &sandbox)) > marked(&plain) + 1000);
    desktop.click("Heat map of depth complexity");
    assert_eq!(saved_picture(&desktop, &sandbox).get_pixel(0, 0).0, [12, 12, 20]);

    desktop.choose_file("Open…", "broken.obj");
    desktop.see("broken.obj");
    desktop.see("truncated to their nearest 4");
    desktop.choose_file("Open…", "solid.obj");
    desktop.see("nothing in solid is transparent");
    desktop.see_no("truncated to");
}

#[test]
fn the_primer_marks_the_plot_and_switching_it_off_leaves_no_trace_of_it() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox, SMALL, &[]);
    desktop.click("Show the effect");
    desktop.see("uvec2[1024], lists");
    desktop.see("spheres");
    desktop.see_no("Loading");
    desktop.drag(1, IN_PICTURE, [50, 0]);
    let before = saved_picture(&desktop, &sandbox);

    desktop.click(PRIMER);
    desktop.see("vec4[2048], the primer");
    assert!(desktop.see("primer: ").text.contains("ms before"));
    desktop.click(PRIMER);
    desktop.see("primer off");
    desktop.see("uvec2[1024], lists");
    assert!(!desktop.see(PRIMER).on);
    desktop.see_no("vec4[2048], the primer");
    assert_eq!(steps_between(&before, &saved_picture(&desktop, &sandbox)), 0);
}

#[test]
fn a_saved_shader_is_reloaded_and_a_broken_one_leaves_the_last_good_one() {
    let sandbox = Sandbox::new();
    sandbox.run("shaders mine").expect(0);
    let desktop = Desktop::start(&sandbox, &format!("{SMALL} --glsl mine --method lists --array-size 8"), &[]);
    let built_in = saved_picture(&desktop, &sandbox);

    sandbox.edit("mine/oit/surface.glsl", "u_lit ? lit(base.rgb) : base.rgb", "base.bgr");
    desktop.see("reload: ");
    let edited = saved_picture(&desktop, &sandbox);
    assert!(steps_between(&built_in, &edited) > 50);

    sandbox.edit("mine/oit/surface.glsl", "base.bgr", "base.nonsense");
    desktop.see("mine/oit/surface.glsl:");
    assert_eq!(steps_between(&edited, &saved_picture(&desktop, &sandbox)), 0);
    sandbox.edit("mine/oit/surface.glsl", "base.nonsense", "base.bgr");
    desktop.see_no("did not compile");
}

#[test]
fn a_hidpi_screen_gets_a_picture_of_its_own_pixels() {
    let widths = [("1", "760x590"), ("2", "1520x1180")].map(|(factor, size)| {
        let sandbox = Sandbox::new();
        let arguments = format!("--size {size} --method lists --array-size 4");
        let desktop = Desktop::start(&sandbox, &arguments, &[("WINIT_X11_SCALE_FACTOR", factor)]);
        desktop.xdotool("mousemove 100 300 click --repeat 10 5");
        saved_picture(&desktop, &sandbox).width()
    });
    assert_eq!(widths[1], widths[0] * 2);
}

#[test]
fn an_experiment_runs_from_its_tab_and_can_be_cancelled_and_exported() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox, "--size 1100x800 --method unsorted", &[]);
    for control in ["Experiments", "Run"] {
        desktop.click(control);
    }
    desktop.see("Charts");
    desktop.click("Transparency");
    desktop.see("Drawing is paused");
    for control in ["Experiments", "Cancel"] {
        desktop.click(control);
    }
    desktop.see("was interrupted");

    // The stage comes first among the axes, so this leaves only `fragment`.
    for control in ["Quick", "compute", "on", "Run"] {
        desktop.click(control);
    }
    desktop.see("--skip stage=compute --skip primer=on --quick");
    desktop.see("2 cases");
    desktop.click("Shaders");
    desktop.see("#define LENGTH 4");
    desktop.choose_file("Export…", "result.csv");
    assert_eq!(
        wait_for(|| std::fs::read_to_string(sandbox.path("result.csv")).map_err(|error| error.to_string()))
            .lines()
            .count(),
        3
    );
}

const SETTINGS: &str = "config/vitro/window.toml";

fn wait_until_remembered(sandbox: &Sandbox, lines: &[&str]) {
    wait_for(|| {
        let text = std::fs::read_to_string(sandbox.path(SETTINGS)).unwrap_or_default();
        if lines.iter().all(|line| text.contains(line)) { Ok(()) } else { Err(format!("{lines:?} in:\n{text}")) }
    });
}

#[test]
fn settings_come_back_at_the_next_launch_unless_the_command_line_names_others() {
    let sandbox = Sandbox::new();
    sandbox.write("solid.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let desktop = Desktop::start(&sandbox, &format!("solid.obj {SMALL} --method lists --array-size 8"), &[]);
    for control in ["heap", "front"] {
        desktop.click(control);
    }
    let before = saved_picture(&desktop, &sandbox);
    wait_until_remembered(&sandbox, &["heap", "faces = \"front\"", sandbox.path("solid.obj").to_str().unwrap()]);
    drop(desktop);

    let desktop = Desktop::start(&sandbox, "", &[]);
    desktop.see("uvec2[8], lists");
    assert!(desktop.see("heap").on && desktop.see("front").on);
    assert_eq!(steps_between(&before, &saved_picture(&desktop, &sandbox)), 0);
    drop(desktop);

    let desktop = Desktop::start(&sandbox, "twice --method bma --array-size 4", &[]);
    desktop.see("uvec3[4], bma");
    assert!(!desktop.see("heap").on && !desktop.see("front").on);
}

#[test]
fn settings_that_cannot_be_read_are_named_and_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write(SETTINGS, "format = 99\n");
    let desktop = Desktop::start(&sandbox, &format!("{SMALL} --method unsorted"), &[]);
    desktop
        .see("window.toml: line 1, column 10: it is format 99, and this vitro reads format 1; it needs a newer vitro");
    desktop.click("Experiments");
    (0..3).for_each(|_| desktop.settle());
    assert_eq!(sandbox.read(SETTINGS), "format = 99\n");
}

#[test]
fn the_window_outlasts_fast_resizes_down_to_one_pixel_and_being_hidden() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox, &format!("{SMALL} --method lists --array-size 8"), &[]);
    let before = saved_picture(&desktop, &sandbox);
    let resizes = (0..200).map(|step| format!("windowsize {} {} ", 1 + step * 37 % 900, 1 + step * 91 % 800));
    for change in
        [resizes.collect::<String>().as_str(), "windowsize 1 1", "windowunmap sleep 1 windowmap", "windowsize 760 800"]
    {
        desktop.xdotool(&format!("search --name ^vitro$ {change}"));
        desktop.settle();
    }
    assert_eq!(steps_between(&before, &saved_picture(&desktop, &sandbox)), 0);
}

#[test]
fn the_window_draws_on_wayland_at_the_screens_scale() {
    let places = [1, 2].map(|scale| {
        let sandbox = Sandbox::new();
        sandbox.write(SETTINGS, "size = [760, 600]\n");
        // One of the two desktops names an XWayland that does not answer.
        let display = format!("{}", if scale == 1 { sandbox.path("no-server") } else { "".into() }.display());
        let desktop = Desktop::start_on_wayland(
            &sandbox,
            "shells --method lists --array-size 4",
            scale,
            &[("DISPLAY", &display)],
        );
        desktop.see("truncated to their nearest 4");
        wait_until_remembered(&sandbox, &["shells", "[760, 600]"]);
        desktop.see("Experiments").centre[0]
    });
    assert!((places[1] / places[0] - 2.0).abs() < 0.05, "{places:?}");
}

#[test]
fn a_wayland_desktop_with_an_x_server_gets_the_window_that_takes_drops() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox, "--tab editor", &[("WAYLAND_DISPLAY", "wayland")]);
    desktop.xdotool("search --name ^vitro$ windowsize 800 600");
}

#[test]
fn a_technique_that_never_ends_its_frame_leaves_the_window_working() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox, &format!("twice {SMALL} --method lists --array-size 4"), &[]);
    desktop.see("uvec3[4], lists");
    let workers = std::process::Command::new("pkill").args(["-STOP", "-P", &desktop.process_id().to_string()]).status();
    assert!(workers.unwrap().success());
    desktop.see("A worker is drawing lists");
    for control in ["lists", "weighted"] {
        desktop.click(control);
    }
    desktop.see("eq9");
    desktop.see_no("capture");
}
