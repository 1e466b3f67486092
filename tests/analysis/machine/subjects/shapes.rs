struct Grid(u64);

impl Grid {
    fn fill(&mut self) {
        while self.0 < 20_000_000 {
            self.0 += 1;
        }
    }
}

fn main() {
    Grid(0).fill();
}
