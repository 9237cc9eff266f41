//! Input of many chunks: threads, chunk edges, devices and memory.

use crate::support::{Shell, exact_dot, exact_sum, lines, pipe, scattered};

#[test]
fn any_thread_count_gives_the_same_bits_across_quoted_line_breaks() {
    let (x, y) = (scattered(1, 30_000), scattered(2, 30_000));
    // Nearly every newline is inside quotes, and the lines there would pass for rows.
    let row =
        |(index, (a, b))| format!("{a:e},\"note{}\"\"\",{b:e}\r\n", "\n1,x,1".repeat(index % 9));
    let rows: String = x.iter().zip(&y).enumerate().map(row).collect();
    let table = format!("x,note,y\r\n{rows}0,Total,0\r\n");
    let (sums, dot) = ([exact_sum(&x), exact_sum(&y)], [exact_dot(&x, &y)]);
    for threads in [1, 2, 7] {
        let options = format!("--json --skip-footer 1 --threads {threads}");
        assert_eq!(pipe(&format!("sum {options}"), &table).bits(), sums);
        assert_eq!(pipe(&format!("dot {options}"), &table).bits(), dot);
    }
    pipe("sum", &table).refuses(&[&format!("line {}", table.lines().count()), "--skip-footer"]);
}

#[test]
fn the_first_fault_in_the_file_is_the_one_reported() {
    let good = "1.25\n".repeat(200_000);
    for threads in [1, 4] {
        let args = format!("sum --threads {threads}");
        pipe(&args, format!("{good}first\n{good}second\n")).refuses(&["line 200001,", "\"first\""]);
    }
}

#[test]
fn blank_lines_count_inside_and_not_at_the_end_whatever_the_chunks() {
    let blanks = "\n".repeat(700_000);
    let outcome = pipe("sum --skip-missing", format!("1\n{blanks}2\n{blanks}"));
    outcome.prints("3.0").says(&["skipped 700000 missing"]);
    let comments = "# a long preamble\n".repeat(40_000);
    pipe("sum -c y", format!("{comments}x,y\n1,2\n")).prints("2.0");
}

#[test]
fn two_files_stay_in_step_around_missing_values() {
    let (mut x, mut y) = (scattered(3, 40_000), scattered(4, 40_000));
    x.iter_mut().step_by(7).for_each(|a| *a = 0.0);
    y.iter_mut().step_by(11).for_each(|b| *b = 0.0);
    let shell = Shell::with(&[("x", &lines(&x)), ("y", &lines(&y).replace('\n', "    \n"))]);
    let outcome = shell.run("dot x y --missing 0 --skip-missing --json");
    assert_eq!(outcome.bits(), [exact_dot(&x, &y)]);
    assert_eq!(
        outcome.json()["results"][0]["count"],
        (0..40_000).filter(|i| i % 7 > 0 && i % 11 > 0).count()
    );
}

#[test]
fn more_columns_than_contexts_survive_a_faulty_link() {
    let columns: Vec<_> = (0..40).map(|seed| scattered(seed, 500)).collect();
    let row = |row: usize| {
        columns.iter().map(|column| format!("{:e} ", column[row])).collect::<String>() + "\n"
    };
    let faults = "loss=0.03,dup=0.05,reorder=0.05,corrupt=0.02,reset=0.002,seed=1";
    let outcome = pipe(
        &format!("sum --json --on model --verify --timeout 60 --faults {faults}"),
        (0..500).map(row).collect::<String>(),
    );
    assert_eq!(outcome.bits(), columns.iter().map(|column| exact_sum(column)).collect::<Vec<_>>());
    assert!(outcome.json()["link"]["retransmits"].as_u64() > Some(0));
}

#[cfg(target_os = "linux")]
mod memory {
    use std::io::Write;

    use crate::support::{Outcome, Shell, peak_megabytes};

    /// Pipes rows through `sum` on both placements, and holds the peak resident memory to a limit.
    fn check(megabytes: usize, limit: usize) {
        let megabyte = "1024.25000000000000,-0.50000000\n".repeat(1 << 15);
        for place in ["cpu", "model"] {
            let shell = Shell::new();
            let mut child =
                shell.command(&format!("sum --threads 4 --on {place}")).spawn().unwrap();
            let stdin = child.stdin.as_mut().unwrap();
            (0..megabytes).for_each(|_| stdin.write_all(megabyte.as_bytes()).unwrap());

            let peak = peak_megabytes(&child);
            println!("{megabytes} MiB on {place}: {peak} MB at most");
            assert!(peak < limit, "{peak} MB on {place}");

            let rows = (megabytes << 15) as f64;
            let sums = format!("column,sum\n1,{:?}\n2,{:?}", 1024.25 * rows, -0.5 * rows);
            Outcome::new(place.into(), child.wait_with_output().unwrap()).prints(&sums);
        }
    }

    #[test]
    fn a_pipe_is_not_kept() {
        check(64, 20);
    }

    #[test]
    #[ignore = "slow; `tests/run stream` runs it"]
    fn a_gigabyte_takes_under_100_megabytes() {
        check(1024, 100);
    }
}
