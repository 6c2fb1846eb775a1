use std::io::{read_to_string, Write};
use std::net::{TcpListener, TcpStream};

#[test]
fn over_a_socket() -> anyhow::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    TcpStream::connect(listener.local_addr()?)?.write_all(b"4")?;
    assert_eq!(double::double(&read_to_string(listener.accept()?.0)?)?, "8");
    Ok(())
}
