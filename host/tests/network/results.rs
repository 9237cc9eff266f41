//! The right bits, on every kind of wire.

use crate::lab::{BACKENDS, EXACTA, Terms, pair, switched};

#[cfg(feature = "rtl")]
#[test]
#[ignore = "needs root"]
fn the_rtl_gives_the_exact_state_in_every_format() {
    let (host, device) = pair("");
    let _server = device.serve("--with rtl --link xdp");
    let [x, y] = [1, 2].map(|seed| crate::support::scattered(seed, 1000));
    let rows = x.iter().zip(&y).map(|(x, y)| format!("{x:e},{y:e}\n"));
    host.files.write("terms.csv", rows.collect::<String>());

    for format in ["f64", "f32", "f16", "bf16", "posit32", "bposit32"] {
        for operation in ["sum", "dot"] {
            let command = format!("{operation} terms.csv --as {format} --json --part all");
            let wire = "--on eth:cable --link xdp --timeout 60 --verify --save rtl";
            assert_eq!(host.run(&format!("{command} {wire}")).json()["link"]["backend"], "xdp");
            host.run(&format!("{command} --save cpu")).output();
            assert_eq!(host.files.read("rtl"), host.files.read("cpu"), "{command}");
        }
    }
    let probe = host.run("device probe cable --json --timeout 60").json();
    assert_eq!(probe["devices"][0]["name"], "exacta-fpga");
}

#[test]
#[ignore = "needs root"]
fn ten_million_terms_survive_every_fault_on_both_back_ends() {
    let terms = Terms::new(1, 10_000_000);
    let faults = "--faults loss=0.05,dup=0.05,reorder=0.05,corrupt=0.01,seed=5";
    std::thread::scope(|scope| {
        // Once the client's end spoils the frames, and once the device's.
        for (backend, here, there) in [("xdp", faults, ""), ("packet", "", faults)] {
            let terms = &terms;
            scope.spawn(move || {
                let (host, device) = pair("");
                let _server = device.serve(&format!("--link {backend} {there}"));
                let link = terms.summed_by(&host.sum(terms, &format!("--link {backend} {here}")));
                assert_eq!(link["backend"], backend);
                assert!(link["retransmits"].as_u64() > Some(2000), "{link}");
                let counters =
                    &host.run("device probe cable --json").json()["devices"][0]["counters"];
                for name in ["duplicates", "refused", "damaged"] {
                    assert!(counters[name].as_u64() > Some(200), "{counters}");
                }
            });
        }
    });
}

#[test]
#[ignore = "needs root"]
fn the_back_ends_understand_each_other_and_the_run_is_reported() {
    let (terms, (host, device)) = (Terms::new(2, 100_000), pair(""));
    for (here, there) in [("auto", "packet"), ("packet", "xdp")] {
        let _server = device.serve(&format!("--link {there}"));
        let outcome = host.sum(&terms, &format!("--link {here}"));
        let frames = terms.summed_by(&outcome)["frames"].clone();
        outcome.says(&[&format!("link: {frames} frames, "), "retransmission", "Mb/s of operands"]);
        if here == "auto" {
            outcome.says(&["link: using xdp (native, copying, 1 queue), since"]);
        }
    }
}

#[test]
#[ignore = "needs root"]
fn a_driver_that_refuses_the_filter_gets_generic_mode() {
    let (terms, (host, device)) = (Terms::new(3, 100_000), pair("mtu 9000"));
    let _server = device.serve("--link xdp");
    terms.summed_by(host.sum(&terms, "").says(&["using xdp (generic, copying"]));
}

#[test]
#[ignore = "needs root"]
fn each_of_four_queues_is_heard() {
    let (terms, (host, device)) = (Terms::new(4, 50_000), pair("numtxqueues 4 numrxqueues 4"));
    // A veth delivers on the queue that its peer sent on, and XPS steers an AF_PACKET sender.
    let _server = device.serve("--link packet");
    for queue in 0..4 {
        device.sh(&format!(
            "unshare --mount bash -ec 'mount -t sysfs sysfs /sys; cd /sys/class/net/cable/queues
            for cpus in tx-*/xps_cpus; do echo 0 >$cpus; done
            grep Cpus_allowed: /proc/self/status | cut -f2 >tx-{queue}/xps_cpus'"
        ));
        terms.summed_by(host.sum(&terms, "").says(&["using xdp", "4 queues"]));
    }
}

#[test]
#[ignore = "needs root"]
fn ping_works_during_a_run() {
    let (terms, (host, device)) = (Terms::long(5), pair("numtxqueues 4 numrxqueues 4"));
    host.sh("ip address add 192.0.2.1/24 dev cable");
    device.sh("ip address add 192.0.2.2/24 dev cable");
    let _server = device.serve("--link xdp");
    let (mut sum, (first, second)) = (host.start_sum("--link xdp"), terms.halves());
    sum.feed(first);
    std::thread::scope(|scope| {
        scope.spawn(|| sum.feed(second));
        assert!(host.sh("ping -c 20 -i 0.01 -w 30 192.0.2.2").contains(" 20 received"));
    });
    assert!(host.cable()["xdp"].is_object());
    terms.summed_by(&sum.finish());
}

#[test]
#[ignore = "needs root"]
fn among_several_devices_one_must_be_named() {
    let (terms, (_switch, [host, first, second])) = (Terms::new(6, 10_000), switched());
    let _servers = [(&first, BACKENDS[0]), (&second, BACKENDS[1])]
        .map(|(device, backend)| device.serve(&format!("--link {backend}")));
    let (first, second) = (first.address(), second.address());
    host.sum(&terms, "").fails(3, &["several devices", &first, &second, "eth:IFACE@MAC"]);

    host.files.write("terms", &terms.bytes);
    let on = |address| format!("sum terms --raw --as f64 --verify --json --on eth:cable@{address}");
    terms.summed_by(&host.run(&on(&second[..])));
    host.run(&(on("02:00:00:00:00:99") + " --timeout 0.2")).fails(3, &["no device answered at"]);

    let probe = host.run("device probe cable --json").json();
    let applied = |address: &str| {
        let mut devices = probe["devices"].as_array().unwrap().iter();
        devices.find(|device| device["address"] == address).unwrap()["counters"]["applied"].clone()
    };
    // A frame holds 183 doubles.
    assert_eq!([applied(&first), applied(&second)], [0, 10_000_usize.div_ceil(183)]);
    let text = host.run("device probe cable");
    assert!(text.output().contains(&format!("exacta-core at {first}")));
    assert!(text.output().contains("16 in f32, posit32, bposit32, each with 4096 words"));
    let lanes = &probe["devices"][0]["lanes"];
    assert_eq!([&lanes["count"], &lanes["memory_words"], &lanes["totals"]], [16, 4096, 16]);
}

#[test]
#[ignore = "needs root"]
fn a_long_run_on_a_terminal_shows_its_progress() {
    let (terms, (host, device)) = (Terms::new(7, 500_000), pair(""));
    host.files.write("terms", &terms.bytes);
    let sum =
        format!("stty cols 80; {EXACTA:?} sum terms --raw --as f64 --on eth:cable --timeout 30");
    let on_a_terminal = format!("TERM=xterm script --quiet --return --command '{sum}' /dev/null");
    let screen = std::thread::scope(|scope| {
        let run = scope.spawn(|| host.sh(&on_a_terminal));
        // A device that comes late makes the run a long one on any machine.
        std::thread::sleep(std::time::Duration::from_secs(4));
        let _server = device.serve("");
        run.join().unwrap()
    });
    assert!(screen.contains("% █") && screen.contains(" left"), "{screen}");
}
