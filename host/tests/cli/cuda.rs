//! `--on cuda`. With a GPU, `tests/run cuda` runs the ignored tests.

use crate::support::{Outcome, Shell, exact_dot, exact_sum, lines, pipe, scattered};

#[test]
fn no_gpu_exits_3() {
    let shell = Shell::with(&[("x", "1\n")]);
    for args in ["sum x --on cuda", "device check --on cuda"] {
        let output = shell.command(args).env("CUDA_VISIBLE_DEVICES", "").output().unwrap();
        Outcome::new(args.into(), output).fails(3, &["there is no", "CUDA", "--on cpu"]);
    }
}

#[test]
fn what_a_gpu_lacks_is_named() {
    pipe("sum --on cuda --as posit32", "1\n").fails(3, &["f64, f32, f16 and bf16", "posit32"]);
    pipe("sum --on cuda --faults loss=0.1", "1\n").refuses(&["--on model"]);
}

#[test]
#[ignore = "needs a GPU"]
fn the_gpu_conforms() {
    assert_eq!(pipe("device check --on cuda --json", "").json()["passed"], true);
}

#[test]
#[ignore = "needs a GPU"]
fn long_files_and_groups_are_exact() {
    let (x, y) = (scattered(1, 300_000), scattered(2, 300_000));
    let rows = x.iter().enumerate().map(|(row, x)| format!("k{},{x:e}\n", row / 100_000));
    let shell = Shell::with(&[("x", &lines(&x)), ("y", &lines(&y))]);
    shell.write("keyed", "key,x\n".to_owned() + &rows.collect::<String>());
    let bits = |args| shell.run(&format!("{args} --on cuda --verify --json")).bits();

    assert_eq!(bits("sum x"), [exact_sum(&x)]);
    assert_eq!(bits("dot x y"), [exact_dot(&x, &y)]);
    assert_eq!(bits("sum keyed --by key"), x.chunks(100_000).map(exact_sum).collect::<Vec<_>>());
    assert_eq!(bits("stats x --as f32"), shell.run("stats x --as f32 --json").bits());
}
