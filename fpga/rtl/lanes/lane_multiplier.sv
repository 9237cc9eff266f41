// A lane's memory, and the exact products of its words.
//
// Reset:  synchronous; it leaves the memory as it is.
// Timing: a word comes two cycles after its address. A product comes two cycles after its factor
//         has been decoded.

`default_nettype none

module lane_multiplier
  import format_pkg::*;
  import datapath_pkg::*;
  import lanes_pkg::*;
(
    input wire clk_i,
    input wire rst_i,
    input wire posit_i,
    input wire bounded_i,

    input  wire                  write_i,
    input  wire store_t          store_i,
    input  wire [2:0]            read_i,     // now, and in each of the two cycles before
    input  wire memory_address_t address_i,
    output logic [31:0]          word_o,

    // The step whose word the decoder gives out now, with its input.
    // verilator lint_off UNUSEDSIGNAL
    input wire step_t    step_i,
    // verilator lint_on UNUSEDSIGNAL
    input wire operand_t input_i,

    input  wire      multiply_i,  // the step before this one was a product
    output product_t product_o
);
  // The ports meet at one address only for a step that is held back.
  (* no_rw_check *) logic [31:0] words[MemoryWords];
  logic [31:0] read_q;
  operand_t operand;
  // verilator lint_off UNUSEDSIGNAL
  operand_t a_q, b_q;  // They have room for an f64.
  // verilator lint_on UNUSEDSIGNAL

  always_ff @(posedge clk_i) begin
    if (write_i) words[store_i.address] <= store_i.word;
    if (read_i[0]) read_q <= words[address_i];
    if (read_i[1]) word_o <= read_q;
  end

  // verilator lint_off PINCONNECTEMPTY
  operand_decoder operand_decoder (
      .clk_i,
      .rst_i,
      .format_i (format_of(posit_i, bounded_i)),
      .busy_o   (),
      .valid_i  (read_i[2]),
      .raw_i    ({word_o, 32'b0}),
      .valid_o  (),
      .operand_o(operand)
  );
  // verilator lint_on PINCONNECTEMPTY

  always_ff @(posedge clk_i) begin
    if (step_i.work == Hold) b_q <= operand;
    if (step_i.work == Multiply) begin
      a_q <= operand;
      a_q.negative <= operand.negative != step_i.negate;
      if (step_i.from_input) b_q <= input_i;
    end
    if (multiply_i) begin
      product_o <= '{
          flags: product_flags(a_q.sort, b_q.sort, a_q.negative != b_q.negative, posit_i),
          counts: a_q.sort == '0 && b_q.sort == '0,
          negative: a_q.negative != b_q.negative,
          magnitude: a_q.significand[FactorBits-1:0] * b_q.significand[FactorBits-1:0],
          offset: a_q.offset[9:0] + b_q.offset[9:0]
      };
    end
  end
endmodule

`default_nettype wire
