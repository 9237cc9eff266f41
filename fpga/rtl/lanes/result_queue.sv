// The destinations of the results that are on their way, oldest first. It holds back any step that
// would overtake one, so that every instruction sees the results of those before it.
//
// Reset:  synchronous; it forgets them.
// Timing: results come in the order of their instructions, and each from every lane in turn.

`default_nettype none

module result_queue
  import lanes_pkg::*;
#(
    parameter int Lanes = 16
) (
    input  wire  clk_i,
    input  wire  rst_i,
    output logic busy_o,

    // The step that is offered.
    input  wire work_e           work_i,
    input  wire memory_address_t address_i,
    output logic                 blocked_o,

    input wire                  push_i,
    input wire                  to_output_i,
    input wire memory_address_t to_i,         // or how many lanes go to the output

    // Where the result of this cycle goes.
    input  wire             valid_i,
    output lane_t           lane_o,
    output logic            to_memory_o,
    output logic            to_output_o,
    output memory_address_t to_o
);
  localparam int Depth = 4;

  logic [Depth-1:0] pending_q, to_output_q, awaited;
  memory_address_t [Depth-1:0] to_q;
  logic [$clog2(Depth)-1:0] oldest_q, free_q;
  // Sweeps and the divider share the rounder, so only one of them has results pending.
  logic swept_q;

  assign busy_o = pending_q != 0;
  assign to_o = to_q[oldest_q];
  assign to_memory_o = valid_i && !to_output_q[oldest_q];
  assign to_output_o = valid_i && to_output_q[oldest_q] && 5'(lane_o) < to_o[4:0];

  always_comb begin
    for (int i = 0; i < Depth; i++) awaited[i] = pending_q[i] && !to_output_q[i] && to_q[i] == address_i;
    case (work_i)
      Hold, Multiply: blocked_o = awaited != 0;
      Sweep:          blocked_o = &pending_q || busy_o && !swept_q;
      default:        blocked_o = &pending_q || busy_o && swept_q || awaited != 0;
    endcase
  end

  always_ff @(posedge clk_i) begin
    if (push_i) begin
      {pending_q[free_q], to_output_q[free_q], to_q[free_q]} <= {1'b1, to_output_i, to_i};
      free_q  <= free_q + 1'b1;
      swept_q <= work_i == Sweep;
    end
    if (valid_i) begin
      lane_o <= lane_o + 1'b1;
      if (lane_o == lane_t'(Lanes - 1)) begin
        {pending_q[oldest_q], lane_o} <= '0;
        oldest_q <= oldest_q + 1'b1;
      end
    end
    if (rst_i) {pending_q, oldest_q, free_q, lane_o} <= '0;
  end
endmodule

`default_nettype wire
