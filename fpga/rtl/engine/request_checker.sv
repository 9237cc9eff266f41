// The checks that need no state, rows 4 to 9 in docs/reference/protocol.md, and what a request that passes
// them asks for.
//
// Reset:  none.
// Timing: the outputs are right once the inputs have been steady for three cycles.

`default_nettype none

module request_checker
  import format_pkg::*;
  import datapath_pkg::*;
  import protocol_pkg::*;
(
    input wire              clk_i,
    // verilator lint_off UNUSEDSIGNAL
    input wire header_t     header_i,
    // verilator lint_on UNUSEDSIGNAL
    input wire parameters_t parameters_i,

    output logic        ignore_o,
    output status_e     status_o,
    output operation_e  operation_o,
    output command_t    command_o,
    output logic [8:0]  words_o,         // after the parameters
    output logic [10:0] reply_length_o
);
  localparam int MaxReductions = 120;
  localparam int TargetBytes = 4;
  localparam int ParameterBytes = $bits(parameters_t) / 8;
  localparam int ResultBytes = 12;
  localparam int MaxReplyWords = MaxPayloadBytes / 4;
  // Its header and its CRC.
  localparam int StateOverheadBytes = 20;

  function automatic logic is_declared(logic [15:0] format);
    return format >= 16'(F64) && format <= 16'(BPosit32);
  endfunction

  operation_e operation;
  layout_t layout;
  // verilator lint_off UNUSEDSIGNAL
  prefix_t prefix;
  // verilator lint_on UNUSEDSIGNAL
  logic [10:0] length;  // the parser has bounded it

  assign operation = operation_e'(header_i.operation[3:0]);
  assign layout = '{format: format_e'(header_i.format[2:0]), dot: header_i.kind[1]};
  assign prefix = parameters_i;
  assign length = header_i.length[10:0];

  // Row 8. The last sequence number is left to lease_keeper, whose proof then assumes nothing.
  logic [16:0] reduce_terms_q;
  logic [2:0] term_size_log2_q;
  logic is_words, fits_reply, length_ok, context_ok, options_ok, malformed_q;

  assign is_words = length >= 11'(ParameterBytes) && length[1:0] == 0;
  assign fits_reply = prefix.count <= 16'(MaxReplyWords);

  always_comb begin
    case (operation)
      Accumulate: length_ok = (length & ~('1 << term_size_log2_q)) == 0;
      Round: length_ok = length == 11'(TargetBytes);
      Reduce: begin
        length_ok = parameters_i.reductions != 0 && parameters_i.reductions <= 16'(MaxReductions) &&
            parameters_i.terms < 2 ** TermsBits &&
            21'(reduce_terms_q) << term_size_log2_q == 21'(length) - 21'(ParameterBytes);
      end
      Write: length_ok = is_words && prefix.count == 16'(words_o) && prefix.argument <= 16'(InTotals);
      Fetch: length_ok = is_words && words_o == 0 && fits_reply && prefix.argument <= 16'(InOutput);
      Load: length_ok = is_words && 18'(prefix.count) + {1'b0, prefix.count, 1'b0} == 18'(words_o);
      Run: length_ok = is_words && fits_reply;
      default: length_ok = length == 0;
    endcase
  end

  assign context_ok = header_i.context_index < 8'(Contexts) || operation < Accumulate ||
      operation >= Reduce;
  assign options_ok = header_i.options <= 8'(operation == Accumulate);

  always_ff @(posedge clk_i) begin
    reduce_terms_q <= parameters_i.reductions[6:0] * parameters_i.terms[TermsBits-1:0];
    words_o <= length[10:2] - 9'(ParameterBytes / 4);
    term_size_log2_q <= term_size_log2(layout);
    malformed_q <= !(length_ok && context_ok && options_ok);
  end

  // The other rows.
  logic broadcast, layout_ok, target_ok, lane_format_ok, lane_rounding_ok;

  // The MAC lets no other group address in.
  assign broadcast = header_i.destination[0];
  assign layout_ok = is_declared(header_i.format) && (header_i.kind == 1 || header_i.kind == 2);
  assign target_ok = is_declared(parameters_i.target) &&
      parameters_i.rounding <= (is_posit(command_o.target) ? 16'(Nearest) : 16'(TowardZero));
  assign lane_format_ok = header_i.format inside {16'(F32), 16'(Posit32), 16'(BPosit32)};
  assign lane_rounding_ok =
      prefix.argument <= (is_posit(layout.format) ? 16'(Nearest) : 16'(TowardZero));

  always_ff @(posedge clk_i) begin
    ignore_o <= header_i.operation[7] || header_i.source[0] ||
        broadcast && header_i.operation != 8'(Hello);

    if (header_i.version != ProtocolVersion) status_o <= BadVersion;
    else if (header_i.operation == 0 || header_i.operation > 8'(Run)) status_o <= BadOperation;
    else if (operation inside {[Accumulate : Reduce]} && !layout_ok) status_o <= BadFormat;
    else if (operation == Load && !lane_format_ok) status_o <= BadFormat;
    else if (malformed_q) status_o <= Malformed;
    else if (operation inside {Round, Reduce} && !target_ok) status_o <= BadTarget;
    else if (operation == Load && !lane_rounding_ok) status_o <= BadTarget;
    else status_o <= Ok;
  end

  // What is asked for.
  always_ff @(posedge clk_i) begin
    operation_o <= operation;
    command_o <= '{
        action: AddTerms,
        index: context_t'(header_i.context_index),
        clear: header_i.options[0],
        layout: layout,
        terms: terms_t'(length >> term_size_log2_q),
        reductions: parameters_i.reductions[6:0],
        target: format_e'(parameters_i.target[2:0]),
        rounding: rounding_e'(parameters_i.rounding[1:0])
    };
    case (operation)
      Hello: reply_length_o <= 11'($bits(description_t) / 8);
      Read: begin
        command_o.action <= EmitState;
        reply_length_o   <= 11'(StateOverheadBytes) + 11'({state_words(layout), 2'b00});
      end
      Round: begin
        command_o.action <= EmitResult;
        reply_length_o   <= 11'(ResultBytes);
      end
      Reduce: begin
        command_o.action <= ReduceTerms;
        command_o.terms  <= terms_t'(parameters_i.terms);
        reply_length_o   <= 11'(ResultBytes) * 11'(parameters_i.reductions[6:0]);
      end
      Fetch, Run: reply_length_o <= {prefix.count[8:0], 2'b00};
      default: reply_length_o <= '0;
    endcase
  end
endmodule

`default_nettype wire
