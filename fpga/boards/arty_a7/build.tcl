# Builds the bitstream, in target/arty_a7, and only if the design meets its timing:
#
#   vivado -mode batch -nojournal -nolog -source fpga/boards/arty_a7/build.tcl -tclargs 100T

proc fail {message} {
    puts stderr "ERROR: $message"
    exit 1
}

proc read_sources {directory} {
    set list [open $directory/sources.f]
    foreach name [read $list] {
        read_verilog -sv [list $directory/$name]
    }
    close $list
}

set parts {100T xc7a100tcsg324-1 35T xc7a35ticsg324-1L}
set lanes {100T 16 35T 4}
set usage "give -tclargs 100T or -tclargs 35T, then optionally an address such as 02:45:58:41:00:02"

lassign $argv size address
set size [string toupper $size]
if {$argc > 2 || ![dict exists $parts $size]} {
    fail $usage
}
set generics [list -generic Lanes=[dict get $lanes $size]]
if {$address ne ""} {
    # An odd first byte would make it a group's address, from which no frame may come.
    if {![regexp -nocase {^[0-9a-f][02468ace](:[0-9a-f]{2}){5}$} $address]} {
        fail "$address is not the address of one station: $usage"
    }
    lappend generics -generic MacAddress=48'h[string map {: ""} $address]
}

set board [file dirname [file normalize [info script]]]
set out [file normalize $board/../../../target/arty_a7]
set bitstream $out/exacta-$size.bit
file mkdir $out
# An earlier bitstream must not pass for the result of a build that fails.
file delete $bitstream

set_part [dict get $parts $size]
read_sources [file normalize $board/../../rtl]
read_sources $board
read_xdc [list $board/arty_a7.xdc]

synth_design -top arty_a7 -part [dict get $parts $size] {*}$generics
opt_design
place_design
phys_opt_design
route_design

report_utilization -file $out/utilization.txt
report_timing_summary -file $out/timing.txt
report_cdc -details -file $out/crossings.txt

foreach check {setup hold} {
    set slack [get_property SLACK [get_timing_paths -$check -max_paths 1]]
    if {![string is double -strict $slack] || $slack < 0} {
        fail "the worst $check slack is $slack ns: see $out/timing.txt"
    }
    puts "The worst $check slack is $slack ns."
}

write_bitstream $bitstream
puts "Wrote $bitstream"
