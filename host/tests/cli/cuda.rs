//! `--on cuda`. `tests/run cuda` runs the ignored tests, on a GPU or else on the emulator.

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

#[test]
#[ignore = "needs a GPU"]
fn dense_and_sparse_matrices_multiply() {
    let sparse = "%%MatrixMarket matrix coordinate real general\n2 3 4\n1 1 1e100\n1 2 1\n1 3 -1e100\n2 2 0.25\n";
    let shell = Shell::with(&[("a.csv", "1e100,1,-1e100\n0,0.25,0\n"), ("a.mtx", sparse)]);
    shell.write("b.csv", "1.0,0\n2,4\n1,0\n");
    for a in ["a.csv", "a.mtx"] {
        let product = |options: &str, addend| {
            shell.pipe(&format!("matmul {a} b.csv --on cuda {options}"), addend)
        };
        product("", "").prints("2.0,4.0\n0.5,1.0").is_quiet();
        product("--add - --round up --to f32 --hex", "1e-300,-4.0\n")
            .prints("0x1.000002p+1,0x0p+0\n0x1.000002p-1,-0x1.8p+1");
    }
}

#[test]
#[ignore = "needs the emulator, whose memory is small"]
fn emulated_memory_runs_out() {
    let (a, b) = ("1,1\n".repeat(4200), ("1,".repeat(4199) + "1\n").repeat(2));
    let shell = Shell::with(&[("a.csv", &a), ("b.csv", &b)]);
    let run = shell.run("matmul a.csv b.csv --on cuda --out c.npy");
    run.fails(3, &["out of memory", "135 MiB", "--on cpu"]);
    assert!(!shell.path("c.npy").exists());
}

#[test]
#[ignore = "needs a GPU"]
fn a_plan_times_the_gpu_and_auto_keeps_the_bits() {
    let gpu = &pipe("plan dot --shape 100 --on cuda --json", "").json()["chosen"];
    let parts =
        ["arithmetic", "transfer", "waiting"].map(|it| gpu[it]["seconds"].as_f64().unwrap());
    assert!(gpu["place"] == "cuda" && gpu["basis"] == "measured", "{gpu}");
    assert!((gpu["seconds"].as_f64().unwrap() - parts.iter().sum::<f64>()).abs() < 1e-12);

    // The product has just over 2^26 terms, so it is planned.
    let (side, row) = (407, |value: &str| vec![value; 407].join(",") + "\n");
    let shell = Shell::with(&[("a.csv", &row("3").repeat(side))]);
    shell.run("matmul a.csv a.csv --on auto").prints(row("3663.0").repeat(side).trim_end());
}
