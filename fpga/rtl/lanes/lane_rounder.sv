// The one rounder that all lanes share. It takes their swept totals in turn, or else the divider's.
//
// Reset:  synchronous.
// Timing: the first lane's result comes nine cycles after the start, and the others one a cycle. A
//         total of the divider's takes four cycles, and must not meet those of a sweep.

`default_nettype none

module lane_rounder
  import format_pkg::*;
  import datapath_pkg::*;
  import lanes_pkg::*;
#(
    parameter int Lanes = 16
) (
    input wire        clk_i,
    input wire        rst_i,
    input wire mode_t mode_i,

    // The totals are there from the next cycle on.
    input wire         start_i,
    input wire swept_t swept_i[Lanes],

    input wire         divided_valid_i,
    input wire total_t divided_i,

    output logic        valid_o,
    output logic [31:0] word_o
);
  format_e format;
  logic picking_q;
  lane_t lane_q;
  swept_t picked_q;
  logic [3:0] normalizing_q, rounding_q;
  total_t normalized;
  // verilator lint_off UNUSEDSIGNAL
  result_t result;
  // verilator lint_on UNUSEDSIGNAL

  assign format = format_of(mode_i.posit, mode_i.bounded);
  assign valid_o = rounding_q[3];
  assign word_o = result.value[31:0];

  always_ff @(posedge clk_i) begin
    if (picking_q) begin
      picked_q <= swept_i[32'(lane_q)%Lanes];
      lane_q <= lane_q + 1'b1;
      if (lane_q == lane_t'(Lanes - 1)) picking_q <= 1'b0;
    end
    if (start_i) {picking_q, lane_q} <= {1'b1, lane_t'(0)};
    normalizing_q <= {normalizing_q[2:0], picking_q};
    rounding_q <= {rounding_q[2:0], normalizing_q[3] || divided_valid_i};
    if (rst_i) {picking_q, normalizing_q, rounding_q} <= '0;
  end

  total_normalizer total_normalizer (
      .clk_i,
      .enable_i  (normalizing_q[2:0] != 0),
      .layout_i  ('{format: format, dot: 1'b1}),
      .rounding_i(mode_i.rounding),
      .flags_i   (picked_q.flags),
      .window_i  (picked_q.window),
      .total_o   (normalized)
  );

  total_rounder total_rounder (
      .clk_i,
      .enable_i  (normalizing_q[3] || divided_valid_i || rounding_q[2:0] != 0),
      .format_i  (format),
      .rounding_i(mode_i.rounding),
      .total_i   (divided_valid_i ? divided_i : normalized),
      .result_o  (result)
  );
endmodule

`default_nettype wire
