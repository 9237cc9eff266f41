//! Reads chunks in turn, decodes them in parallel, and delivers the blocks in the file's order.
//!
//! A fixed number of blocks circulates, which bounds memory. Because order is kept, the first error
//! in the file is the one reported, and every consumer sees the same rows for any thread count.

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::{mem, thread};

use exacta_array::AlignedBytes;
use exacta_engine::Result;

use super::block::RowBlock;

/// Small enough that a chunk and its block stay in a core's cache.
pub const CHUNK_LEN: usize = 256 << 10;

/// Whole rows, as the file has them.
#[derive(Default)]
pub struct Chunk {
    pub data: AlignedBytes,
    /// A columnar reader passes its record batch here, in place of `data`.
    pub parts: Option<Box<dyn Any + Send>>,
    /// The number of the first line or row, from 1.
    pub start: u64,
    /// The number of a text's last line.
    pub last_line: u64,
    pub last: bool,
    /// The blank lines that follow the last chunk of a text.
    pub blank_below: usize,
}

/// The part of reading that must go in order. It is not called again after the last chunk.
pub trait ChunkSource: Send {
    fn read(&mut self, chunk: &mut Chunk) -> Result<()>;
}

/// The part of reading that can go in parallel.
pub trait ChunkDecoder: Send + Sync {
    fn decode(&self, chunk: &mut Chunk, block: &mut RowBlock) -> Result<()>;
}

pub struct Pipeline {
    /// The block that [`advance`](Self::advance) reached.
    pub block: RowBlock,
    mode: PipelineMode,
    counter: Option<Arc<AtomicU64>>,
}

enum PipelineMode {
    /// Reading on the caller's thread. Every file starts this way, so a short one never starts a
    /// thread.
    Inline {
        source: Box<dyn ChunkSource>,
        decoder: Arc<dyn ChunkDecoder>,
        chunk: Chunk,
        threads: usize,
    },
    Parallel {
        spent: Sender<RowBlock>,
        queue: Receiver<Receiver<Result<RowBlock>>>,
    },
    Done,
}

impl Pipeline {
    pub fn new(
        source: impl ChunkSource + 'static,
        decoder: impl ChunkDecoder + 'static,
        threads: usize,
    ) -> Self {
        let (source, decoder) = (Box::new(source), Arc::new(decoder));
        let mode = PipelineMode::Inline { source, decoder, chunk: Chunk::default(), threads };
        Self { block: RowBlock::default(), mode, counter: None }
    }

    /// Takes [`RowBlock::source_len`] from a counter that the reader adds to. This is for files
    /// whose chunks do not show how many bytes were read.
    pub fn counting_bytes(self, counter: Arc<AtomicU64>) -> Self {
        Self { counter: Some(counter), ..self }
    }

    /// Moves to the next block, and says whether there was one.
    pub fn advance(&mut self) -> Result<bool> {
        let has_block = self.next_block()?;
        if self.block.refusals.is_empty() {
            return Ok(has_block);
        }
        let first = mem::take(&mut self.block.refusals);
        Err(first
            .into_error(|| Ok(self.next_block()?.then(|| mem::take(&mut self.block.refusals)))))
    }

    fn next_block(&mut self) -> Result<bool> {
        match mem::replace(&mut self.mode, PipelineMode::Done) {
            PipelineMode::Inline { mut source, decoder, mut chunk, threads } => {
                source.read(&mut chunk)?;
                self.block.source_len = chunk.data.bytes().len();
                decoder.decode(&mut chunk, &mut self.block)?;
                self.mode = match threads {
                    _ if chunk.last => PipelineMode::Done,
                    0 | 1 => PipelineMode::Inline { source, decoder, chunk, threads },
                    _ => spawn(source, &decoder, threads)?,
                };
            }
            PipelineMode::Parallel { spent, queue } => {
                // The workers hang up after the last chunk, and need no more blocks.
                let _ = spent.send(mem::take(&mut self.block));
                let Ok(next) = queue.recv() else { return Ok(false) };
                self.block = next.recv().expect("a reading thread panicked")?;
                self.mode = PipelineMode::Parallel { spent, queue };
            }
            PipelineMode::Done => return Ok(false),
        }
        if let Some(counter) = &self.counter {
            self.block.source_len = counter.swap(0, Ordering::Relaxed) as usize;
        }
        Ok(true)
    }
}

/// The source and its channels, which one worker holds at a time. It is dropped when the source
/// ends or fails.
struct SharedSource {
    source: Box<dyn ChunkSource>,
    spent: Receiver<RowBlock>,
    queue: Sender<Receiver<Result<RowBlock>>>,
}

/// The threads are detached, so that one waiting on a silent pipe cannot delay an error.
fn spawn(
    source: Box<dyn ChunkSource>,
    decoder: &Arc<dyn ChunkDecoder>,
    threads: usize,
) -> Result<PipelineMode> {
    let (spent, blocks) = channel();
    let (order, queue) = channel();
    let turn = Arc::new(Mutex::new(Some(SharedSource { source, spent: blocks, queue: order })));
    for _ in 0..2 * threads {
        let _ = spent.send(RowBlock::default());
    }
    for _ in 0..threads {
        let (turn, decoder) = (Arc::clone(&turn), Arc::clone(decoder));
        thread::Builder::new().spawn(move || work(&turn, &*decoder))?;
    }
    Ok(PipelineMode::Parallel { spent, queue })
}

fn work(shared: &Mutex<Option<SharedSource>>, decoder: &dyn ChunkDecoder) -> Option<()> {
    let mut chunk = Chunk::default();
    loop {
        let mut guard = shared.lock().ok()?;
        let turn = guard.as_mut()?;
        let mut block = turn.spent.recv().ok()?;
        // The place in the queue is taken first, so that a panic cannot look like the file's end.
        let (deliver, delivery) = channel();
        turn.queue.send(delivery).ok()?;
        let read = turn.source.read(&mut chunk);
        if read.is_err() || chunk.last {
            *guard = None;
        }
        drop(guard);
        block.source_len = chunk.data.bytes().len();
        let decoded = read.and_then(|()| decoder.decode(&mut chunk, &mut block));
        deliver.send(decoded.map(|()| block)).ok()?;
    }
}
