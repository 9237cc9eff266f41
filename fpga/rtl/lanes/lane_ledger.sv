// The program and the queues as the protocol sees them, with every accepted run already over. From
// that it makes the last checks of a request, rows 14 and 15 in docs/reference/programs.md.
//
// Reset:  synchronous; there is then no program.
// Timing: the status is right once the request has been steady for four cycles, and the program's
//         verdict for one.

`default_nettype none

module lane_ledger
  import protocol_pkg::*;
  import lanes_pkg::*;
#(
    parameter int Lanes = 16
) (
    input wire clk_i,
    input wire rst_i,

    input  wire operation_e operation_i,
    input  wire prefix_t    prefix_i,
    input  wire [8:0]       words_i,      // after the prefix
    output status_e         status_o,
    input  wire             apply_i,

    // The checker's verdict on the program of a load.
    input wire          accepted_i,
    input wire cost_t   cost_i,
    input wire queued_t outputs_i
);
  logic loaded_q;
  cost_t cost_q;
  queued_t inputs_q, outputs_q;
  queued_t waiting_q;  // inputs that no pass has taken
  queued_t kept_q;  // outputs that can be fetched
  logic [31:0] produced_q;

  // First cycle: what the passes take and give. A fetch has none.
  logic [38:0] run_cost_q;
  logic [29:0] taken_q, given_q;
  logic [14:0] offered_q;
  logic [32:0] end_q;
  logic [15:0] passes;

  assign passes = operation_i == Run ? prefix_i.argument : '0;

  always_ff @(posedge clk_i) begin
    run_cost_q <= passes * cost_q;
    taken_q <= passes * inputs_q;
    given_q <= passes * outputs_q;
    offered_q <= 15'(waiting_q) + 15'(words_i);
    end_q <= 33'(prefix_i.address) + 33'(prefix_i.count);
  end

  // Second and third cycles: the queues after them.
  logic [31:0] next_produced_q, behind_q;
  queued_t next_waiting_q, next_kept_q;
  logic runs_q, has_inputs_q, in_memory_q, in_totals_q, has_outputs;

  always_ff @(posedge clk_i) begin
    next_produced_q <= produced_q + 32'(given_q);
    next_waiting_q <= queued_t'(offered_q) - queued_t'(taken_q);
    next_kept_q <= 31'(kept_q) + 31'(given_q) > 31'(QueueWords) ? queued_t'(QueueWords) :
        kept_q + queued_t'(given_q);
    runs_q <= loaded_q && run_cost_q <= 39'(2 ** CostBits);
    has_inputs_q <= offered_q <= 15'(QueueWords) && taken_q <= 30'(offered_q);
    in_memory_q <= end_q <= 33'(Lanes * MemoryWords);
    in_totals_q <= end_q <= 33'(Lanes * Totals * TotalWords);
    behind_q <= next_produced_q - prefix_i.address;
  end

  assign has_outputs = prefix_i.count == 0 ||
      behind_q >= 32'(prefix_i.count) && behind_q <= 32'(next_kept_q);

  always_ff @(posedge clk_i) begin
    case (operation_i)
      Load: status_o <= accepted_i ? Ok : BadProgram;
      Run:  status_o <= !runs_q ? BadProgram : has_inputs_q && has_outputs ? Ok : OutOfRange;
      default: begin
        case (space_e'(prefix_i.argument[1:0]))
          InMemory: status_o <= in_memory_q ? Ok : OutOfRange;
          InTotals: status_o <= in_totals_q ? Ok : OutOfRange;
          default:  status_o <= has_outputs ? Ok : OutOfRange;
        endcase
      end
    endcase

    if (apply_i && operation_i == Run) begin
      {waiting_q, kept_q, produced_q} <= {next_waiting_q, next_kept_q, next_produced_q};
    end
    if (apply_i && operation_i == Load) begin
      {loaded_q, cost_q, outputs_q} <= {1'b1, cost_i, outputs_i};
      inputs_q <= queued_t'(prefix_i.address);
      {waiting_q, kept_q, produced_q} <= '0;
    end
    if (rst_i) {loaded_q, waiting_q, kept_q, produced_q} <= '0;
  end
endmodule

`default_nettype wire
