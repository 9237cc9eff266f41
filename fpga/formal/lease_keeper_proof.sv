// Exactly once. Between one claim and the next, whatever requests arrive and whenever, lease_keeper
// applies no sequence number twice, skips none, and applies only those of the lease that claimed.
// That holds for accumulate, write, load and run, and nothing else is applied.
// The ids and numbers have their real widths. Nothing is assumed but a reset in the first cycle.

`default_nettype none

module lease_keeper_proof
  import protocol_pkg::*;
#(
    parameter int LeaseCycles = 100_000_000
) (
    input wire             clk_i,
    input wire             rst_i,
    input wire             valid_i,
    input wire status_e    status_i,
    input wire operation_e operation_i,
    input wire [63:0]      lease_i,
    input wire [31:0]      number_i,
    input wire status_e    refusal_i,
    input wire             running_i,
    // The solver picks any one application to watch.
    input wire             watch_i
);
  status_e status_o;
  logic claim_o, apply_o, live_o;
  logic [31:0] next_o;

  lease_keeper #(.LeaseCycles(LeaseCycles)) dut (.*);

  // The request that the outputs answer.
  logic started_q = 1'b0;
  logic reset_q, changes_q, run_q, was_live_q;
  logic [63:0] lease_q;
  logic [31:0] number_q;

  always_ff @(posedge clk_i) begin
    started_q <= 1'b1;
    reset_q <= rst_i;
    changes_q <= valid_i && status_i == Ok && operation_i inside {Accumulate, Write, Load, Run} && !rst_i;
    run_q <= operation_i == Run;
    {lease_q, number_q, was_live_q} <= {lease_i, number_i, live_o};
  end

  // What has happened since the last claim, judged by the pulses alone.
  logic claimed_q, watching_q;
  logic [63:0] claimant_q;
  logic [32:0] applied_q;
  logic [31:0] watched_q;
  logic same_lease, repeated;

  assign same_lease = !reset_q && !claim_o;
  assign repeated = same_lease && watching_q && changes_q && number_q == watched_q;

  always_ff @(posedge clk_i) begin
    if (apply_o) applied_q <= applied_q + 1'b1;
    if (apply_o && watch_i) {watching_q, watched_q} <= {1'b1, number_q};
    if (!same_lease) {claimed_q, claimant_q, applied_q, watching_q} <= {claim_o, lease_q, 34'b0};
  end

  always_comb begin
    if (!started_q) assume (rst_i);
    else begin
      if (repeated) at_most_once : assert (!apply_o && status_o inside {Duplicate, NoLease});
      if (apply_o) begin
        in_order : assert (same_lease && 33'(number_q) == applied_q);
        by_the_claimant : assert (claimed_q && lease_q == claimant_q);
      end
      acknowledged_if_applied : assert (apply_o == (changes_q && status_o == Ok));
      next_counts_them : assert (33'(next_o) == (same_lease ? applied_q + 33'(apply_o) : '0));
      if (claim_o) one_owner : assert (!was_live_q);

      // For the induction.
      if (same_lease) assert (!applied_q[32] && (!watching_q || 33'(watched_q) < applied_q));
      if (same_lease && dut.held_q) assert (claimed_q && dut.holder_q == claimant_q);
      if (claim_o) assert (dut.holder_q == lease_q);
      if (reset_q) assert (!dut.held_q && !claim_o);

      duplicate : cover (repeated && status_o == Duplicate && watched_q == 1);
      run : cover (apply_o && run_q);
      run_repeated : cover (repeated && status_o == Duplicate && run_q);
      after_close : cover (repeated && status_o == NoLease && lease_q == claimant_q);
      gap : cover (same_lease && changes_q && status_o == Gap);
      rival_refused : cover (same_lease && watching_q && status_o == Busy);
      late_holder_served : cover (apply_o && !was_live_q);
      new_lease : cover (claim_o && watching_q && claimed_q && lease_q != claimant_q);
    end
  end
endmodule

`default_nettype wire
