// The lease and the sequence number: rows 10 to 12 in docs/reference/protocol.md, and their effects.
// It alone decides whether terms are added, words written, a program loaded, or passes run.
//
// Reset:  synchronous; nobody holds the lease, and the next number is 0.
// Timing: a request in any cycle. The status and the pulses come in the next, and the status holds.
// Proof:  formal/lease_keeper.sby.

`default_nettype none

module lease_keeper
  import protocol_pkg::*;
#(
    // How long a silent holder keeps others out.
    parameter int LeaseCycles = 100_000_000
) (
    input wire clk_i,
    input wire rst_i,

    input wire             valid_i,
    input wire status_e    status_i,    // of the earlier rows; unless Ok, it stands
    input wire operation_e operation_i,
    input wire [63:0]      lease_i,
    input wire [31:0]      number_i,
    input wire status_e    refusal_i,   // of the later rows
    input wire             running_i,   // the holder counts as heard

    output status_e     status_o,
    output logic        claim_o,   // a new lease begins: make the contexts blank
    output logic        apply_o,   // the request uses up its number: let it take effect
    output logic [31:0] next_o,
    output logic        live_o
);
  typedef logic [$clog2(LeaseCycles+1)-1:0] cycles_t;

  logic held_q;
  logic [63:0] holder_q;
  cycles_t cycles_left_q;

  logic from_holder, needs_lease, numbered, would_wrap;
  status_e status;

  assign live_o = held_q && cycles_left_q != 0;
  assign from_holder = held_q && lease_i == holder_q;
  assign numbered = uses_number(operation_i) || operation_i inside {Read, Round, Fetch};
  assign needs_lease = numbered || operation_i == Close;
  assign would_wrap = uses_number(operation_i) && number_i == '1;

  always_comb begin
    // A number that would wrap is malformed, and that row comes before the one for the target.
    if (status_i != Ok && !(would_wrap && status_i == BadTarget)) status = status_i;
    else if (would_wrap) status = Malformed;
    else if (operation_i == Open && live_o && !from_holder) status = Busy;
    else if (needs_lease && !from_holder) status = NoLease;
    else if (numbered && number_i > next_o) status = Gap;
    else if (uses_number(operation_i) && number_i != next_o) status = Duplicate;
    else if (numbered) status = refusal_i;
    else status = Ok;
  end

  logic checked, claim, heard, apply;

  assign checked = valid_i && status_i == Ok && !would_wrap;
  assign claim = checked && operation_i == Open && !from_holder && !live_o;
  assign heard = checked && from_holder && (needs_lease || operation_i == Open);
  assign apply = valid_i && uses_number(operation_i) && status == Ok;

  always_ff @(posedge clk_i) begin
    if (valid_i) status_o <= status;
    claim_o <= claim;
    apply_o <= apply;

    if (claim || heard || running_i) cycles_left_q <= cycles_t'(LeaseCycles);
    else if (live_o) cycles_left_q <= cycles_left_q - 1'b1;

    if (claim) {held_q, holder_q, next_o} <= {1'b1, lease_i, 32'd0};
    if (apply) next_o <= next_o + 1'b1;
    if (heard && operation_i == Close) held_q <= 1'b0;

    if (rst_i) {held_q, next_o, claim_o, apply_o} <= '0;
  end
endmodule

`default_nettype wire
