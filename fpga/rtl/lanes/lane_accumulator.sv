// An exact sum of products, at one a cycle. A product is shifted by its offset modulo 32, and added
// whole to the partial sum that the rest of the offset picks, so nothing carries between partial
// sums until they are swept. There are two banks of them: one fills while the other is swept.
//
// Reset:  synchronous; it empties the accumulator.
// Timing: a swap counts the products of the cycles before it. The slots follow it two cycles later
//         at the earliest, and end before the next one does. A slot's word comes two cycles after it.

`default_nettype none

module lane_accumulator
  import format_pkg::*;
  import datapath_pkg::*;
  import lanes_pkg::*;
(
    input wire clk_i,
    input wire rst_i,

    input wire           valid_i,
    input wire product_t product_i,
    input wire           swap_i,

    // The slot, and the same a cycle later.
    // verilator lint_off UNUSEDSIGNAL
    input  wire slot_t [1:0] slot_i,
    // verilator lint_on UNUSEDSIGNAL
    output logic [31:0]      word_o
);
  localparam int Partials = 32;
  localparam int ShiftedBits = 2 * FactorBits + 31;
  localparam int PartialBits = ShiftedBits + CostBits + 1;

  typedef logic signed [PartialBits-1:0] partial_t;
  typedef logic [$clog2(Partials)-1:0] index_t;

  partial_t bank0[Partials], bank1[Partials];
  logic filling_q;
  // A partial sum that was not touched is zero, whatever its memory holds.
  logic [Partials-1:0] touched_q, swept_touched_q;
  flags_t flags_q, swept_flags_q;

  // First cycle: shift. A negative product is inverted here, and gets its one as a carry.
  logic signed [ShiftedBits:0] addend_q;
  index_t index, index_q;
  logic deposit_q, swap_q, negative_q, adds_q;
  flags_t raised_q;

  assign index = product_i.offset[9:5];

  always_ff @(posedge clk_i) begin
    {deposit_q, swap_q, raised_q} <= {1'b0, swap_i, 5'b0};
    if (valid_i) begin
      addend_q <= (ShiftedBits + 1)'(product_i.magnitude) << product_i.offset[4:0] ^
          {(ShiftedBits + 1){product_i.negative}};
      {index_q, negative_q} <= {index, product_i.negative};
      // The next cycle has no time to look this up, so it allows for this cycle's deposit or swap.
      adds_q <= !swap_q && (touched_q[index] || deposit_q && index_q == index);
      {deposit_q, raised_q} <= {product_i.counts, product_i.flags};
    end
    if (rst_i) {deposit_q, swap_q, raised_q} <= '0;
  end

  // Each bank has one port. Its address reaches every bit, so it comes straight from a register,
  // which takes the product's index while the bank fills and counts the slots while it is swept.
  index_t index0_q, index1_q;

  always_ff @(posedge clk_i) begin
    if (valid_i || swap_q || slot_i[0].valid) begin
      automatic index_t swept = filling_q ? index0_q : index1_q;
      automatic index_t digit = swap_q ? '0 : swept + index_t'(slot_i[0].valid);

      {index0_q, index1_q} <= filling_q != swap_q ? {digit, index} : {index, digit};
    end
  end

  // Second cycle: deposit, beside the sweep's read.
  partial_t partial_q;

  always_ff @(posedge clk_i) begin
    if (deposit_q || slot_i[0].valid) begin
      automatic partial_t read0 = bank0[index0_q];
      automatic partial_t read1 = bank1[index1_q];
      automatic partial_t old = !adds_q ? '0 : filling_q ? read1 : read0;
      automatic partial_t sum = old + partial_t'(addend_q) + partial_t'({1'b0, negative_q});

      if (deposit_q && !filling_q) bank0[index0_q] <= sum;
      if (deposit_q && filling_q) bank1[index1_q] <= sum;
      if (deposit_q) touched_q[index_q] <= 1'b1;

      partial_q <= !swept_touched_q[0] ? '0 : filling_q ? read0 : read1;
      // No product reaches the place of the flags' slot, so the other bits are zero.
      if (slot_i[0].flags) partial_q[$bits(flags_t)-1:0] <= swept_flags_q;
    end
    flags_q <= flags_q | raised_q;
    if (slot_i[0].valid) swept_touched_q <= swept_touched_q >> 1;
    if (swap_q) begin
      filling_q <= !filling_q;
      {swept_touched_q, swept_flags_q} <= {touched_q, flags_q};
    end
    if (swap_q || rst_i) {touched_q, flags_q} <= '0;
    if (rst_i) filling_q <= 1'b0;
  end

  // The sweep's carry. What is left of it after the last digit only repeats the sign.
  logic signed [PartialBits-32:0] carry_q;

  always_ff @(posedge clk_i) begin
    if (slot_i[1].valid) begin
      {carry_q, word_o} <= (PartialBits + 1)'(partial_q) + (PartialBits + 1)'(carry_q);
    end
    if (slot_i[1].last_digit || rst_i) carry_q <= '0;
  end
endmodule

`default_nettype wire
