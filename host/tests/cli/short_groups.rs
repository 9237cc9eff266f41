//! `--by` on a device, where short groups share frames.

use exacta_core::{FormatId, Rounding};
use exacta_tests::oracle;
use exacta_tests::terms::FLOATING;

use crate::support::{Outcome, Shell, pipe, scattered};

const F64: (FormatId, Rounding) = (FormatId::F64, Rounding::Nearest);

/// The two columns of each group.
struct Groups(Vec<[Vec<f64>; 2]>);

impl Groups {
    fn of_lengths(lengths: impl IntoIterator<Item = usize>) -> Self {
        let group =
            |(len, seed): (_, u64)| [2 * seed, 2 * seed + 1].map(|seed| scattered(seed, len));
        Self(lengths.into_iter().zip(0..).map(group).collect())
    }

    /// The groups take turns, so that none is whole until late in the table.
    fn table(&self) -> String {
        let longest = self.0.iter().map(|[x, _]| x.len()).max().unwrap();
        let turn = |row| {
            let groups = self.0.iter().enumerate();
            groups.filter_map(move |(key, [x, y])| {
                Some(format!("g{key},{:e},{:e}\n", x.get(row)?, y[row]))
            })
        };
        format!("k,x,y\n{}", (0..longest).flat_map(turn).collect::<String>())
    }

    /// Holds the bits, exactness and count of each result to the oracle, and returns the frames.
    #[track_caller]
    fn frames(&self, args: &str, (to, rounding): (FormatId, Rounding)) -> u64 {
        let outcome = self.run(args);
        let (report, bits) = (outcome.json(), outcome.bits());
        assert_eq!(bits.len(), self.0.len());
        for (group, [x, y]) in self.0.iter().enumerate() {
            let expected = match args.starts_with("dot") {
                true => oracle::dot(x, y, to, rounding).unwrap(),
                false => oracle::sum(x, to, rounding).unwrap(),
            };
            let result = &report["results"][group];
            assert_eq!(
                (bits[group], result["exact"].as_bool(), result["count"].as_u64()),
                (expected.value, Some(expected.exact), Some(x.len() as u64)),
                "{args}: group {group}"
            );
        }
        report["link"]["frames"].as_u64().unwrap()
    }

    fn run(&self, args: &str) -> Outcome {
        let shell = Shell::with(&[("data", &self.table())]);
        shell.run(&format!("{args} data --by k --as f64 --on model --json"))
    }
}

#[test]
fn groups_of_one_length_fill_frames() {
    // A frame has room for 182 doubles, and for 120 results.
    let threes = Groups::of_lengths([3; 600]);
    assert_eq!(threes.frames("sum -c x", F64), 10);
    assert_eq!(threes.frames("dot", F64), 20);
    assert_eq!(Groups::of_lengths([1; 600]).frames("sum -c x", F64), 5);
}

#[test]
fn mixed_lengths_share_frames_in_any_rounding() {
    let groups = Groups::of_lengths((0..1_000).map(|group| 1 + group % 50));
    let fewest = |room: u64| (1..=50).map(|len| 20u64.div_ceil(room / len)).sum::<u64>();
    assert_eq!(groups.frames("sum -c x", F64), fewest(182));
    assert_eq!(groups.frames("dot --to f32 --round up", (FormatId::F32, Rounding::Up)), fewest(91));
}

#[test]
fn lengths_are_sorted_before_the_groups_are_cut_into_rounds() {
    let groups = Groups::of_lengths((0..5_000).map(|group| 1 + group % 50));
    let fewest: u64 = (1..=50).map(|len| 100u64.div_ceil(91 / len)).sum();
    // These terms take two rounds, and the first may end with a frame that is not full.
    assert!(groups.frames("dot", F64) <= fewest + 1);
}

#[test]
fn a_group_that_outgrows_a_frame_keeps_its_earlier_terms() {
    let groups = Groups::of_lengths([2, 91, 92, 182, 183, 2, 1_000]);
    for command in ["sum -c x", "dot"] {
        groups.frames(&format!("{command} --to f16 --round down"), (FormatId::F16, Rounding::Down));
        groups.frames(command, F64);
    }
    assert_eq!(Groups::of_lengths([182]).frames("sum -c x", F64), 1);
}

#[test]
fn faults_cost_frames_and_change_no_result() {
    let groups = Groups::of_lengths((0..1_000).map(|group| 1 + group % 100));
    let faults = "loss=0.05,dup=0.05,reorder=0.05,corrupt=0.02,reset=0.002,seed=1";
    for command in ["sum -c x", "dot"] {
        let faulty = groups.frames(&format!("{command} --timeout 60 --faults {faults}"), F64);
        assert!(faulty > groups.frames(command, F64));
    }
}

#[test]
fn saving_and_verifying_still_read_every_state() {
    let groups = Groups::of_lengths([3; 100]);
    for option in ["--verify", "--save state"] {
        assert!(groups.frames(&format!("sum -c x {option}"), F64) >= 200);
    }
}

#[test]
fn zeros_specials_and_empty_groups_print_as_on_the_cpu() {
    let table = "k,x,y\na,-0,1\nb,-0,1\nb,-0,1\nc,1,1\nc,-1,1\nd,NA,1\ne,inf,0\nf,inf,1\nf,-inf,1\n\
                 g,nan,1\nh,6e4,6e4\nh,6e4,1e-7\ni,0,1\nj,1e-7,-1e-7\n";
    let roundings = ["nearest", "down --to f16", "up --to bf16", "zero --to f32"];
    for (format, rounding) in FLOATING.into_iter().flat_map(|it| roundings.map(|to| (it, to))) {
        for command in ["sum", "dot"] {
            let args = format!(
                "{command} --by k --missing NA --skip-missing --as {format} --round {rounding}"
            );
            let [cpu, model] = ["cpu", "model"]
                .map(|place| pipe(&format!("{args} --json --on {place}"), table).json());
            assert_eq!(cpu["results"], model["results"], "{args}");
            assert!(model["link"]["frames"].as_u64() <= Some(2), "{args}");
        }
    }
}
