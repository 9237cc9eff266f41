//! `exacta corr` and `stats --weights`, and their saved states.

use exacta_core::{FormatId, Rounding};
use exacta_tests::oracle;
use exacta_tests::statistics::{Definition, expected};

use crate::arrays::{npy, vector};
use crate::support::{Shell, fixture, pipe, scattered};

const ROWS: usize = 300;

/// Three columns far from zero, in which each has gaps of its own.
fn columns() -> [Vec<Option<f64>>; 3] {
    [1, 2, 3].map(|seed| {
        let cells = scattered(seed, ROWS).into_iter().zip(0..);
        cells.map(|(x, row)| (row % (4 + seed) != 1).then_some(1e9 + x)).collect()
    })
}

/// Some rows, with the columns in this order and a key that alternates.
fn table(rows: std::ops::Range<usize>, order: [usize; 3]) -> String {
    let columns = columns();
    let cell = |row: usize, at: usize| columns[at][row].map_or(String::new(), |x| format!("{x:e}"));
    let line = |row| format!("{},k{}\n", order.map(|at| cell(row, at)).join(","), row % 2);
    format!("{},key\n", order.map(|at| ["x", "y", "z"][at]).join(","))
        + &rows.map(line).collect::<String>()
}

/// The results of each group's pairs of columns, over the rows that have both.
fn wanted(groups: usize, pairs: &[[usize; 2]], definitions: &[Definition]) -> Vec<u64> {
    let (columns, mut results) = (columns(), Vec::new());
    for (group, &[x, y]) in (0..groups).flat_map(|group| pairs.iter().map(move |it| (group, it))) {
        let both =
            (group..ROWS).step_by(groups).filter_map(|row| columns[x][row].zip(columns[y][row]));
        let (x, y): (Vec<_>, Vec<_>) =
            both.map(|(x, y)| (oracle::number(x), oracle::number(y))).unzip();
        let result =
            |&it: &Definition| expected(it, (&x, &y), true, FormatId::F64, Rounding::Nearest);
        results.extend(definitions.iter().map(result));
    }
    results
}

#[test]
fn each_pair_skips_its_own_gaps_at_any_place_and_in_parts() {
    let parts =
        [("all", 0..ROWS, [0, 1, 2]), ("a", 0..110, [0, 1, 2]), ("b", 110..ROWS, [2, 0, 1])];
    let shell = Shell::new();
    parts.into_iter().for_each(|(name, rows, order)| shell.write(name, table(rows, order)));
    let commands = [
        (
            "corr",
            &[[0, 1], [0, 2], [1, 2]][..],
            &[Definition::Covariance(1), Definition::Correlation][..],
        ),
        ("stats --weights y", &[[0, 1], [2, 1]], &[Definition::WeightedMean]),
    ];
    for (command, pairs, definitions) in commands {
        for (by, groups) in [("", 1), ("--by key", 2)] {
            let (wanted, command) =
                (wanted(groups, pairs, definitions), format!("{command} {by} --skip-missing"));
            for place in ["cpu", "model"] {
                assert_eq!(
                    shell.run(&format!("{command} all --on {place} --verify --json")).bits(),
                    wanted
                );
            }
            for part in ["a", "b"] {
                shell.run(&format!("{command} {part} --save {part}.state")).output();
            }
            shell.run("merge a.state b.state --save both.state").output();
            assert_eq!(shell.run("merge both.state --json").bits(), wanted);
        }
    }
}

#[test]
fn results_are_named_and_counted() {
    let table = "x,y,c\n1,6,5\n2,4,5\n3,2,5\n";
    pipe("corr", table).prints(
        "column,count,covariance,correlation\nx*y,3,-2.0,-1.0\nx*c,3,0.0,nan\ny*c,3,0.0,nan",
    );
    let results = &pipe("corr -c y -c x --ddof 0 --json", table).json()["results"];
    assert_eq!(
        [&results[0]["op"], &results[1]["op"], &results[1]["column"]],
        ["covariance", "correlation", "y*x"]
    );
    assert_eq!(results[0]["value"], "-1.3333333333333333");
    pipe("stats -c c -c x --weights 2", table)
        .prints("column,count,mean\nc,3,5.0\nx,3,1.6666666666666667");
    pipe("stats --weights w", "x,w\n1,1\n2,-1\n").prints("column,count,mean\nx,2,nan");
    pipe("stats --weights w --skip-missing", "x,w\n1,1\n9,\n4,2\n")
        .prints("column,count,mean\nx,2,3.0");
    pipe("corr", "x,y\n").prints("column,count,covariance,correlation\nx*y,0,nan,nan");
}

/// As f64, these points are not on a line, and these weights do not give 0.2.
#[test]
fn decimals_are_taken_as_written() {
    let table = "x,y\n1000000000.1,0.3\n1000000000.2,0.6\n1000000000.4,1.2\n";
    pipe("corr --as decimal", table).prints("column,count,covariance,correlation\nx*y,3,0.07,1.0");
    pipe("stats --weights w --as decimal", "x,w\n1e9,0.3\n-3e9,0.1\n1,0.1\n")
        .prints("column,count,mean\nx,3,0.2");
}

#[test]
fn long_integers_in_a_typed_file_are_exact() {
    let rows = [0, 1, 2i64].map(|step| [(1 << 62) + step, 5 - 2 * step]);
    let (file, shell) =
        (npy("'<i8'", "False", "(3, 2)", bytemuck::cast_slice(&rows)), Shell::new());
    shell
        .pipe("corr --verify", &file)
        .prints("column,count,covariance,correlation\n1*2,3,-2.0,-1.0");
    shell.pipe("sum -c 1 --to decimal --save s", &file).prints("13835058055282163715").is_quiet();
    shell.run("merge s --to decimal").prints("13835058055282163715");
    assert_eq!(shell.pipe("stats -c 1 --json", &file).json()["results"][2]["value"], "1.0");
    // A fill value parts the short integers from the long ones that follow in their batch.
    let runs = vector("<i8", &[-7, -9, i64::MAX, -9, 1 - i64::MAX]);
    shell.pipe("sum --missing -9 --skip-missing", runs).prints("-6.0");
    shell.pipe("sum --on model", &file).refuses(&["is not exact in f64", "--as"]);
}

/// Every later release must read these.
#[test]
fn saved_pairs_and_weights_open() {
    let shell = Shell::new();
    for (name, printed) in [
        ("corr-f64", "column,count,covariance,correlation\nx*y,3,-2.0,-1.0"),
        ("weighted-decimal", "column,count,mean\nx,3,0.2"),
    ] {
        shell.write("state", fixture(&format!("v1/{name}.state")));
        shell.run("merge state").prints(printed);
    }
}

#[test]
fn what_cannot_be_paired_is_refused() {
    let shell = Shell::with(&[("t", "k,x,v,w\na,1,2,3\n")]);
    shell.run("corr t -c x").refuses(&["needs two numeric columns"]);
    shell.run("corr t --contract tree").refuses(&["corr permits only --contract exact"]);
    shell.run("stats t --weights u").refuses(&["no column \"u\""]);
    shell.run("stats t --weights k").refuses(&["line 2", "\"a\""]);
    shell.run("stats t --weights w --by w").refuses(&["both --weights and --by"]);
    pipe("stats --weights w", "w\n1\n").refuses(&["no column outside --by and --weights"]);
    pipe("corr", "1,".repeat(256) + "1\n").refuses(&["257 columns", "256"]);
    for weights in ["v", "w"] {
        shell.run(&format!("stats t -c x --weights {weights} --save {weights}")).output();
    }
    shell.run("merge v w").refuses(&["is weighted by"]);
}
