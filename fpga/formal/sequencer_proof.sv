// Given any safe program, the sequencer forms no address out of range, in any pass and however its
// steps are held back. Every field and memory has its real size.
//
// Safety is a statement about every place in the program. It is assumed only of the place that the
// sequencer is at, so the solver has more freedom than any program gives it. Of the spans it knows
// just one fact of arithmetic: (left − 1) · step is at least one step while left is above 1.

`default_nettype none

module sequencer_proof
  import lanes_pkg::*;
  import safe_program_pkg::*;
#(
    parameter int Lanes = 16
) (
    input wire               clk_i,
    input wire               rst_i,
    input wire               write_i,
    input wire place_t       place_i,
    input wire instruction_t instruction_i,
    input wire nest_t        nest_i,
    input wire spans_t       spans_i,
    input wire queued_t      inputs_i,
    input wire               start_i,
    input wire [15:0]        passes_i,
    input wire               taken_i
);
  logic can_start_o, busy_o, pass_done_o, has_result_o, to_output_o;
  step_t step_o;
  address_t address_o, input_address_o, to_o;

  sequencer #(.Lanes(Lanes)) dut (.*);

  // Each instruction is written with its nest.
  nest_t nests[2**$bits(place_t)];
  nest_t nest, next_nest;
  instruction_t it;
  queued_t inputs_q;
  logic started_q = 1'b0;
  logic running;

  always_ff @(posedge clk_i) begin
    started_q <= 1'b1;
    if (write_i) nests[place_i] <= nest_i;
    if (write_i) inputs_q <= inputs_i;
  end

  assign running = dut.passes_q != 0;
  assign it = dut.instruction_q;
  assign nest = nests[dut.place_q];
  assign next_nest = dut.place_q == dut.last_q ? '0 : nests[dut.place_q+1'b1];

  always_comb begin
    if (!started_q) assume (rst_i);
    if (busy_o) assume (!write_i && nests[0] == 0 && inputs_q <= queued_t'(QueueWords));
    if (running && dut.place_q <= dut.last_q) begin
      assume (is_safe(nest, it, spans_i, inputs_q, Lanes) && next_nest == after(nest, it, spans_i));
    end
    if (step_o.work == Rest) assume (!taken_i);
  end

  // What is left of an instruction's products, or of a repeat.
  typedef struct packed {
    logic [15:0] left;
    steps_t      steps;
    spans_t      room;   // (left − 1) · step
  } walk_t;

  walk_t products_q;
  walk_t [MaxDepth-1:0] repeats_q;

  function automatic walk_t advance(walk_t walk);
    walk.left--;
    for (int r = 0; r < 3; r++) walk.room[r] -= 32'(walk.steps[r]);
    return walk;
  endfunction

  always_ff @(posedge clk_i) begin
    automatic walk_t whole = '{left: it.to, steps: steps_of(it), room: spans_i};
    if (dut.begins) products_q <= whole;
    else if (taken_i && step_o.work == Multiply) products_q <= advance(products_q);

    if (dut.begins && it.code == Repeat) repeats_q <= {repeats_q[MaxDepth-2:0], whole};
    else if (dut.goes_back) repeats_q[0] <= advance(repeats_q[0]);
    else if (dut.begins && it.code == End) repeats_q <= repeats_q >> $bits(walk_t);
  end

  always_comb begin
    for (int r = 0; r < 3; r++) begin
      if (products_q.left > 1) assume (products_q.room[r] >= 32'(products_q.steps[r]));
      if (repeats_q[0].left > 1) assume (repeats_q[0].room[r] >= 32'(repeats_q[0].steps[r]));
    end
  end

  // The sequencer takes this walk, and from here it ends below the limit.
  function automatic logic ends_below(
      walk_t walk, int r, logic [15:0] left, address_t step, address_t here, wide_t limit
  );
    return left == walk.left && left != 0 && step == address_t'(walk.steps[r]) &&
        wide_t'(here) + wide_t'(walk.room[r]) < limit;
  endfunction

  always_comb begin
    automatic nest_t level = nest;
    automatic indices_t indices = dut.indices_q;

    if (started_q) begin
      if (!(step_o.work inside {Rest, Sweep})) in_memory : assert (address_o < MemoryWords);
      if (step_o.work == Multiply && step_o.from_input) begin
        in_inputs : assert (queued_t'(input_address_o) < inputs_q);
      end
      if (step_o.work == Sweep && step_o.with_total) in_totals : assert (step_o.total == dut.a_q);
      if (has_result_o) result_fits : assert (to_output_o ? to_o <= Lanes : to_o < MemoryWords);
      if (running) in_program : assert (dut.place_q <= dut.last_q);

      // For the induction: each repeat under way has room for the times that are left.
      if (!running) assert (dut.place_q == 0 && dut.indices_q == 0 && step_o.work == Rest);
      if (running) assert (is_tidy(nest));
      for (int d = 0; d < MaxDepth; d++) begin
        if (running && level.depth != 0) begin
          assert (dut.loops_q[d].body <= dut.last_q && nests[dut.loops_q[d].body] == level);
          for (int r = 0; r < 3; r++) begin
            assert (ends_below(
                repeats_q[d], r, dut.loops_q[d].left, dut.loops_q[d].steps[r], indices[r],
                level.reach[0][r] + 33'd1
            ));
          end
          {level, indices} = {outside(level), dut.loops_q[d].outside};
        end
      end
      assert (indices == 0);

      // And so has the instruction under way.
      if (step_o.work != Rest) assert (!(it.code inside {Repeat, End}) && step_o.work <= Radicand);
      if (step_o.work inside {Hold, Multiply}) begin
        assert (ends_below(products_q, 0, dut.left_q, dut.stride_a_q, dut.a_q, MemoryWords));
        assert (ends_below(
            products_q, 1, dut.left_q, dut.stride_b_q, dut.b_q, step_o.from_input ? inputs_q : MemoryWords
        ));
        if (step_o.from_input) assert (step_o.work == Multiply);
      end
      if (step_o.work >= Sweep) assert (to_output_o ? to_o <= Lanes : to_o < MemoryWords);
      if (step_o.work == Sweep) assert (dut.left_q == 1);
      if (step_o.work >= Dividend) assert (dut.a_q < MemoryWords && {dut.stride_a_q, dut.stride_b_q} == 0);
      if (step_o.work inside {Dividend, Divisor}) assert (dut.b_q < MemoryWords);

      last_word : cover (step_o.work == Multiply && address_o == MemoryWords - 1 && dut.a_q != it.a.address);
      deepest : cover (nest.depth == 2'(MaxDepth) && dut.goes_back);
      pass : cover (pass_done_o && it.code == End);
    end
  end
endmodule

`default_nettype wire
