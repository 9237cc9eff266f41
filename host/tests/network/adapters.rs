//! What physical adapters do: slow wires, links that come late, and many queues.

use crate::lab::{BACKENDS, EXACTA, Machine, Process, Terms, pair};

/// A machine whose `cable` is a tap. Unlike a veth, that has combined channels and any speed. It
/// has a carrier while the process holds its queues open.
fn with_tap(queues: u32) -> (Machine, Process) {
    // The request is TUNSETIFF, and the flags are IFF_TAP and IFF_MULTI_QUEUE.
    const HOLD: &str = r#"
        for my $queue (@queues[1..shift]) {
            open($queue, "+<", "/dev/net/tun") or die $!;
            ioctl($queue, 0x400454CA, my $request = pack("Z16 s x22", "cable", 0x102)) or die $!;
        }
        $| = 1; print "ready\n"; <STDIN>"#;
    let host = Machine::new();
    let holder = host.spawn(&["perl", "-e", HOLD, &queues.to_string()]).ready();
    host.sh("ip link set cable up");
    (host, holder)
}

#[test]
#[ignore = "needs root"]
fn auto_keeps_the_filter_out_of_the_driver_up_to_a_gigabit() {
    // These are XDP_ATTACHED_DRV and XDP_ATTACHED_SKB.
    let (native, generic) = (1, 2);
    for (link, speed, mode) in [
        ("auto", 100, generic),
        ("auto", 1000, generic),
        ("auto", 2500, native),
        ("xdp", 100, native),
    ] {
        let (host, _holder) = with_tap(1);
        host.sh(&format!("ethtool --change cable speed {speed} duplex full autoneg off"));
        let _server = host.serve(&format!("--link {link}"));
        assert_eq!(host.cable()["xdp"]["mode"], mode, "--link {link} at {speed} Mb/s");
    }
}

#[test]
#[ignore = "needs root"]
fn combined_channels_are_counted() {
    let (host, _holder) = with_tap(3);
    // The taps of older kernels do not report their channels.
    let reported = host.sh("ethtool --show-channels cable 2>&1 || true").contains("Combined:");
    let probe = host.run("device probe --json").json();
    assert_eq!(probe["interfaces"][0]["queues"], if reported { 3 } else { 1 });
}

#[test]
#[ignore = "needs root"]
fn a_carrier_that_comes_late_is_awaited() {
    let (terms, (host, device)) = (Terms::new(1, 1000), pair(""));
    host.files.write("terms", &terms.bytes);
    for backend in BACKENDS {
        let _server = device.serve("--link packet");
        device.sh("ip link set cable down");
        let sum = host.start_sum(&format!("terms --link {backend} --timeout 30"));
        device.sh("sleep 1; ip link set cable up");
        assert_eq!(terms.summed_by(&sum.finish())["backend"], backend);
    }
}

#[test]
#[ignore = "needs root"]
fn sixty_four_queues_fit_the_usual_limit_on_locked_memory() {
    let (host, device) = pair("numtxqueues 64 numrxqueues 64");
    let _server = device.serve("--link packet");
    // Root's other processes are exempt from the limit, so their memory does not count.
    let sum = |kib: u32| {
        host.shell(&format!(
            "ulimit -l {kib}; seq 100000 | setpriv --bounding-set=-ipc_lock \
             {EXACTA:?} sum --on eth:cable --timeout 30"
        ))
    };
    sum(8192).prints("5000050000.0").says(&["using xdp (native, copying, 64 queues)"]);
    sum(1024).prints("5000050000.0").says(&["using packet, since locking more memory"]);
}
